"""The resources vcd_vm and vcd_vapp_vm."""
