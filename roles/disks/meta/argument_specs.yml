---
argument_specs:
  main:
    short_description: Partition, format, mount and grow data disks
    description:
      - One call of M(groundwork.infra.disk_layout) for each host. Needs no facts.
      - The result is registered as C(disks_result).
    options:
      disks_layout:
        description: The data disks. Any disk that is not listed is left alone.
        type: list
        elements: dict
        default: []
        options:
          unit:
            description: The disk's unit number on its controller. Give this or O(disks_layout[].serial).
            type: int
          bus:
            description: The controller's bus number. Bus 0 if left out.
            type: int
          bus_type:
            description:
              - The kind of controller, needed where two kinds have a disk at the same bus and unit.
              - V(paravirtual), V(parallel), V(sas) and V(scsi) share their bus numbers and mean the same here.
            type: str
            choices: [paravirtual, parallel, sas, scsi, sata, nvme, ide]
          serial:
            description: The disk's serial number or volume id. Where known, this is what finds the disk.
            type: str
          size_mb:
            description: The size that the whole disk must have, in MiB.
            type: int
          fstype:
            description: The file system.
            type: str
            choices: [ext4, xfs, swap]
            required: true
          mount:
            description: The folder to mount on. Required, except for swap.
            type: str
          options:
            description:
              - Mount or swap options, as a list or separated by commas. C(nofail) is added.
              - If left out, an existing line in C(/etc/fstab) keeps its options.
            type: list
            elements: str
          label:
            description: The label for a new file system. An adopted one keeps its own.
            type: str
          owner:
            description: The user, by name or number, who owns the top folder of the file system.
            type: str
          group:
            description: The group, by name or number, of the top folder.
            type: str
          mode:
            description: The top folder's permissions, as octal digits in quotes.
            type: raw
          grow:
            description: Whether the partition and file system grow to fill the disk.
            type: bool
            default: true
          wipe:
            description:
              - Consent to destroy what the disk holds, given as the token that the refusal printed.
              - A token stands for that data on that disk of that host, and works once. List several where
                hosts share a layout.
            type: list
            elements: str
      disks_wait:
        description: How many seconds to wait for a disk that was just added or grown.
        type: float
        default: 15
      groundwork_disks:
        description: The host's disks, from the inventory. Supplies sizes, bus types and serials.
        type: list
        elements: dict
