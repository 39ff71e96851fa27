"""Lays out a node's data disks. Runs on the node: standard library only, Python 3.8 and later.

    layout           what the user declared, checked against the inventory
    facts            what the node has, read by locate (devices, controllers), contents, usage and fstab
    plan             facts to steps or refusals, for all disks at once; touches nothing
    execute          runs the steps
    converge         the four in a row

Check mode stops after the plan.
"""
