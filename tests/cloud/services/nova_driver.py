"""Nova's hypervisor. The fake driver keeps the books on capacity; the supervisor runs the guests."""

import base64

from nova import exception
from nova.api.metadata.base import InstanceMetadata
from nova.compute import power_state, task_states
from nova.virt import driver, fake, hardware
from tests.cloud.layout import CLOUD

from dmsctl.lab.client import request

_SOFT_REBOOT_PATIENCE = 60


class Guests(fake.FakeDriverWithoutFakeNodes):
    def spawn(
        self,
        context,
        instance,
        image_meta,
        injected_files,
        admin_password,
        allocations,
        network_info=None,
        block_device_info=None,
        power_on=True,
        accel_info=None,
    ):
        if "doomed" in instance.display_name:
            raise exception.BuildAbortException(instance_uuid=instance.uuid, reason="The hypervisor is out of luck.")
        if len(network_info) != 1:
            raise exception.BuildAbortException(instance_uuid=instance.uuid, reason="A server needs exactly one port.")
        config_drive = _config_drive(instance, injected_files, network_info)
        request(CLOUD, "create_guest", server=instance.uuid, port=network_info[0]["id"], config_drive=config_drive)
        for mapping in driver.block_device_info_get_mapping(block_device_info):
            if mapping["boot_index"] != 0:  # the root file system is always an overlay on the image
                _operate(instance, "attach", _volume(mapping["connection_info"]))
        if power_on:
            _operate(instance, "start")
        super().spawn(context, instance, image_meta, injected_files, admin_password, allocations)

    def destroy(self, context, instance, *args, **kwargs):
        if instance.task_state == task_states.RESIZE_REVERTING:  # this would remove the copy, and we made none
            _operate(instance, "stop", 0)
            return
        request(CLOUD, "delete_guest", server=instance.uuid)
        super().destroy(context, instance, *args, **kwargs)

    def get_info(self, instance, use_cache=True):
        if (state := super().get_info(instance).state) in (power_state.PAUSED, power_state.SUSPENDED):
            return hardware.InstanceInfo(state=state)
        running = _operate(instance, "is_running")
        return hardware.InstanceInfo(state=power_state.RUNNING if running else power_state.SHUTDOWN)

    def power_on(self, context, instance, *args, **kwargs):
        _operate(instance, "start")

    def power_off(self, instance, timeout=0, retry_interval=0):
        _operate(instance, "stop", timeout)

    def pause(self, instance):
        self._put_to_sleep(instance, power_state.PAUSED)

    def suspend(self, context, instance):
        self._put_to_sleep(instance, power_state.SUSPENDED)

    def unpause(self, instance):
        _operate(instance, "start")
        self.instances[instance.uuid].state = power_state.RUNNING

    def resume(self, context, instance, *args, **kwargs):
        self.unpause(instance)

    def _put_to_sleep(self, instance, state):
        """A container's memory cannot be saved, so it boots again when it wakes."""
        _operate(instance, "stop", _SOFT_REBOOT_PATIENCE)
        self.instances[instance.uuid].state = state

    def reboot(self, context, instance, network_info, reboot_type, *args, **kwargs):
        _operate(instance, "stop", _SOFT_REBOOT_PATIENCE if reboot_type == "SOFT" else 0)
        _operate(instance, "start")

    def migrate_disk_and_power_off(
        self, context, instance, dest, flavor, network_info, block_device_info=None, timeout=0, retry_interval=0
    ):
        """The first half of a resize. There is one hypervisor, so the guest's disks stay where they are."""
        if flavor.root_gb < instance.flavor.root_gb and instance.image_ref:  # as with libvirt
            raise exception.InstanceFaultRollback(exception.ResizeError(reason="A root disk cannot shrink."))
        _operate(instance, "stop", timeout)

    def finish_migration(
        self,
        context,
        migration,
        instance,
        disk_info,
        network_info,
        image_meta,
        resize_instance,
        allocations,
        block_device_info=None,
        power_on=True,
        share_info=None,
    ):
        if power_on:
            _operate(instance, "start")

    def finish_revert_migration(
        self, context, instance, network_info, migration, block_device_info=None, power_on=True, share_info=None
    ):
        if power_on:
            _operate(instance, "start")

    def get_console_output(self, context, instance):
        return _operate(instance, "console_log").encode()

    def attach_volume(self, context, connection_info, instance, *args, **kwargs):
        _operate(instance, "attach", _volume(connection_info))

    def detach_volume(self, context, connection_info, instance, *args, **kwargs):
        if instance.uuid in self.instances:  # a rebuild detaches volumes after it has destroyed the guest
            _operate(instance, "detach", _volume(connection_info))

    def extend_volume(self, context, connection_info, instance, requested_size):
        _operate(instance, "notice_growth", _volume(connection_info))

    def detach_interface(self, context, instance, vif):
        """Nova unbinds the port next, and the network passes nothing for one that is no server's."""

    def _unsupported(self, *args, **kwargs):
        raise NotImplementedError("The test cloud cannot do this.")

    # The fake driver would report success and do nothing.
    attach_interface = rescue = snapshot = swap_volume = _unsupported


def _operate(instance, operation, *arguments):
    return request(CLOUD, "operate_guest", server=instance.uuid, operation=operation, arguments=arguments)


def _volume(connection_info):
    return connection_info["data"]["volume_id"]


def _config_drive(instance, injected_files, network_info):
    files = InstanceMetadata(instance, content=injected_files, network_info=network_info).metadata_for_config_drive()
    return {
        path: base64.b64encode(data.encode() if isinstance(data, str) else data).decode()
        for path, data in files
        # cloud-init fails on a network card that it cannot find, and it does not count a veth as one.
        if not path.endswith("network_data.json")
    }
