import pytest
from support.vcd_wire import INFO, disk, nic, spec


def state(wire, href):
    root = wire.get(href).xml
    return root.get("status"), root.get("deployed")


def set_nics(wire, vm, content):
    return wire.send("PUT", f"{vm}/networkConnectionSection/", "NetworkConnectionSection", INFO + content)


def customize(wire, vm, content):
    return wire.send("PUT", f"{vm}/guestCustomizationSection", "GuestCustomizationSection", INFO + content)


def test_standalone_names_repeat_and_each_has_a_hidden_vapp_that_goes_with_it(sim, wire):
    first, second = wire.create_vm("db"), wire.create_vm("db")
    parents = [wire.get(wire.get(vm).one("v:Link[@rel='up']/@href")) for vm in (first, second)]
    assert len({"db", *(parent.xml.get("name") for parent in parents)}) == 3
    assert parents[0].one("v:autoNature").text == "true"
    wire.done(wire.call("DELETE", first))
    for gone in (first, parents[0].xml.get("href")):
        assert wire.get(gone).status == 403
        assert wire.get(gone).refusal.startswith("ACCESS_TO_RESOURCE_IS_FORBIDDEN")
    assert len(sim.vapps) == 1


def test_a_vapp_from_start_to_end(sim, wire):
    composed = wire.compose()
    assert (composed.status, composed.xml.get("status")) == (201, "0")
    vapp = wire.done(composed).one("v:Owner/@href")
    assert wire.compose().refusal.startswith("DUPLICATE_NAME")
    assert "does not exist in the vApp" in wire.add_vm(vapp, "a", nic()).refusal
    wire.done(wire.set_networks(vapp, "lab"))
    for name in "ab":
        wire.done(wire.add_vm(vapp, name, nic()))
    assert wire.add_vm(vapp, "a").refusal.startswith("DUPLICATE_NAME")
    a, b = wire.get(vapp).all("v:Children/v:Vm/@href")
    wire.done(wire.power(a))
    assert state(wire, vapp) == ("10", "true")
    assert "Stop the VM" in wire.recompose(vapp, f'<DeleteItem href="{a}"/>').refusal
    assert "Stop the vApp" in wire.call("DELETE", vapp).refusal
    assert "in use" in wire.set_networks(vapp).refusal
    wire.done(wire.recompose(vapp, f'<DeleteItem href="{b}"/>'))
    wire.done(wire.undeploy(vapp))
    assert "is not running" in wire.undeploy(vapp).refusal
    wire.done(wire.call("DELETE", vapp))
    assert (wire.get(a).status, sim.vms, sim.vapps) == (403, [], [])
    assert wire.get(wire.create_vm()).all("//v:IpAddress/text()") == ["10.77.0.10"]


def test_the_network_list_is_replaced_and_detaching_uses_the_vapps_own_id(sim, wire):
    sim.cloud.add_network("other", "10.78.0.0/24")
    vapp = wire.create_vapp()
    wire.done(wire.set_networks(vapp, "other"))
    wire.done(wire.set_networks(vapp, "lab"))
    assert wire.get(vapp).all("//@networkName") == ["lab"]
    assert wire.call("DELETE", wire.href("orgVdcNetwork", "lab")).status == 403
    own = "/api/network/" + wire.get(vapp).one("//v:NetworkConfig/v:Link/@href").split("/")[-3]
    wire.done(wire.power(vapp))
    assert "Stop the vApp" in wire.call("DELETE", own).refusal
    sim.versions, wire.version = ["37.0"], "37.0"
    wire.done(wire.call("DELETE", own))
    assert wire.get(vapp).all("//@networkName") == []


def test_leases(wire):
    href = wire.create_vapp() + "/leaseSettingsSection/"
    lease = INFO + "<StorageLeaseInSeconds>{}</StorageLeaseInSeconds>"
    assert wire.send("PUT", href, "LeaseSettingsSection", lease.format(5)).status == 400
    wire.done(wire.send("PUT", href, "LeaseSettingsSection", lease.format(7200)))
    assert wire.get(href).one("v:StorageLeaseInSeconds").text == "7200"


def test_an_empty_vm(wire):
    def create(content):
        item = f'<CreateVm name="bare">{spec(content)}</CreateVm>'
        return wire.send("POST", f"{wire.vdc}/action/createVm", "CreateVmParams", item)

    rest = "<MemoryResourceMb><Configured>512</Configured></MemoryResourceMb>"
    rest += f"<DiskSection>{disk(0)}</DiskSection>"
    assert "Firmware" in create("<OsType>otherGuest</OsType>" + rest).refusal
    wire.done(create("<OsType>otherGuest</OsType><Firmware>bios</Firmware>" + rest))
    assert wire.disk_ids(wire.href("vm", "bare")) == ["2000"]


def test_power_and_deployment_are_separate(sim, wire, vm):
    wire.done(wire.power(vm))
    assert state(wire, vm) == ("4", "true")
    assert wire.power(vm).status == 400
    sim.vm("db").has_tools = False
    assert "VMware Tools" in wire.wait(wire.undeploy(vm, "shutdown")).refusal
    wire.done(wire.power(vm, "powerOff"))
    assert state(wire, vm) == ("8", "true")
    assert wire.call("DELETE", vm).status == 400
    wire.done(wire.undeploy(vm))
    forced = 'powerOn="true" forceCustomization="true"'
    wire.done(wire.send("POST", f"{vm}/action/deploy", "DeployVAppParams", "", forced))
    assert (state(wire, vm), sim.vm("db").boots) == (("4", "true"), 2)
    assert wire.get(f"{vm}/guestcustomizationstatus").one("v:GuestCustStatus").text == "GC_COMPLETE"


def test_a_running_vm_grows_only_with_hot_add(wire, vm):
    def hot_add():
        flag = "<CpuHotAddEnabled>true</CpuHotAddEnabled>"
        return wire.send("PUT", f"{vm}/vmCapabilities", "VmCapabilities", flag, media="vmCapabilitiesSection")

    wire.done(hot_add())
    wire.done(wire.power(vm))
    wire.done(wire.reconfigure(vm, spec("<NumCpus>4</NumCpus>")))
    for refused in (
        "<NumCpus>2</NumCpus>",
        "<NumCoresPerSocket>2</NumCoresPerSocket>",
        "<MemoryResourceMb><Configured>2048</Configured></MemoryResourceMb>",
    ):
        assert "Powered on" in wire.reconfigure(vm, spec(refused)).refusal


@pytest.mark.parametrize(
    "content",
    [
        spec("<NumCpus>3</NumCpus><NumCoresPerSocket>2</NumCoresPerSocket>"),
        spec("<MemoryResourceMb><Configured>1023</Configured></MemoryResourceMb>"),
        spec("").replace("vmx-19", "vmx-14"),
        "<BootOptions><EfiSecureBootEnabled>true</EfiSecureBootEnabled></BootOptions>",
    ],
    ids=["cores", "memory", "downgrade", "secure boot"],
)
def test_impossible_hardware_is_refused(wire, vm, content):
    answer = wire.reconfigure(vm, content)
    assert answer.status == 400
    assert "cvc-" not in answer.refusal


def test_boot_options(wire, vm):
    wire.done(wire.reconfigure(vm, "<BootOptions><BootDelay>20</BootDelay></BootOptions>"))
    assert wire.get(vm).one("v:BootOptions/v:BootDelay").text == "20"


def test_adapters_come_back_unsorted_and_keep_their_addresses(wire):
    nics = nic(0) + nic(1, mode="MANUAL", address="10.77.0.10") + nic(2, mode="DHCP")
    vm = wire.create_vm(nics=nics)
    before = wire.get(f"{vm}/networkConnectionSection/")
    assert before.all("//v:NetworkConnectionIndex/text()") == ["2", "1", "0"]
    assert before.all("//v:IpAddress/text()") == ["10.77.0.10", "10.77.0.11"]
    wire.done(set_nics(wire, vm, nics))
    assert wire.get(f"{vm}/networkConnectionSection/").body == before.body
    wire.done(wire.power(vm))
    assert wire.get(vm).all("//v:IpAddress/text()") == ["10.77.0.12", "10.77.0.10", "10.77.0.11"]


def test_dhcp_answers_late(sim, wire):
    sim.cloud.dhcp_seconds = 3600
    vm = wire.create_vm(nics=nic(mode="DHCP"), attributes='powerOn="true"')
    assert (state(wire, vm)[0], wire.get(vm).all("//v:IpAddress")) == ("4", [])


def test_addresses_can_clash_and_run_out(sim, wire, vm):
    assert "not usable" in wire.instantiate("x", nic(mode="MANUAL", address="10.1.1.1")).refusal
    assert (
        "already in use" in wire.wait(wire.instantiate("x", nic(mode="MANUAL", address="10.77.0.10"))).refusal
    )
    small = sim.cloud.add_network("small", "10.79.0.0/28")
    six = "".join(nic(index, "small") for index in range(6))
    assert "insufficient" in wire.wait(wire.instantiate("x", six)).refusal
    assert (small.allocated, len(sim.vms), len(sim.vapps)) == (set(), 1, 1)


def test_customization_reverts_what_is_left_out(wire, vm):
    wire.done(customize(wire, vm, "<Enabled>true</Enabled><CustomizationScript>true</CustomizationScript>"))
    wire.done(customize(wire, vm, "<ComputerName>db-1</ComputerName>"))
    section = wire.get(f"{vm}/guestCustomizationSection")
    assert section.all("v:Enabled/text()|v:CustomizationScript|v:ComputerName/text()") == ["false", "db-1"]
    assert "computer name" in customize(wire, vm, "<ComputerName>db_1</ComputerName>").refusal


def test_guest_properties_are_replaced(wire, vm):
    for owner in (vm, wire.create_vapp()):
        for key in ("old", "new"):
            entry = (
                f'<ovf:Property ovf:key="{key}" ovf:type="string"><ovf:Value ovf:value="1"/></ovf:Property>'
            )
            section = f"<ovf:ProductSection>{INFO}{entry}</ovf:ProductSection>"
            href = f"{owner}/productSections"
            wire.done(wire.send("PUT", href, "ProductSectionList", section, media="productSections"))
        assert wire.get(href).all("//@ovf:key|//ovf:Value/@ovf:value") == ["new", "1"]


def test_metadata_merges_and_is_typed(wire, vm):
    def post(key, value, kind="String", domain=""):
        typed = f'<TypedValue xsi:type="Metadata{kind}Value"><Value>{value}</Value></TypedValue>'
        entry = f"<MetadataEntry>{domain}<Key>{key}</Key>{typed}</MetadataEntry>"
        return wire.send("POST", f"{vm}/metadata", "Metadata", entry)

    wire.done(post("role", "db"))
    wire.done(post("a/b c", "3", "Number"))
    assert post("n", "three", "Number").status == 400
    assert post("s", "x", domain='<Domain visibility="READONLY">SYSTEM</Domain>').status == 403
    assert wire.get(f"{vm}/metadata").all("//v:Key/text()") == ["role", "a/b c"]
    assert wire.query("vm", "metadata:role==STRING:db").all("*/@href") == [vm]
    wire.done(wire.call("DELETE", f"{vm}/metadata/a%2Fb%20c"))
    assert wire.call("DELETE", f"{vm}/metadata/a%2Fb%20c").status == 403
