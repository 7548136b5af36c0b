"""Cinder's storage: a sparse file for each volume."""

import os

from cinder.volume.driver import VolumeDriver
from tests.cloud.layout import VOLUMES

_CAPACITY_GB = 1_000_000


class SparseFiles(VolumeDriver):
    def create_volume(self, volume):
        (VOLUMES / volume.id).touch()
        self.extend_volume(volume, volume.size)

    def extend_volume(self, volume, new_size):
        os.truncate(VOLUMES / volume.id, new_size << 30)

    def delete_volume(self, volume):
        (VOLUMES / volume.id).unlink(missing_ok=True)

    def clone_image(self, context, volume, *args, **kwargs):
        """Make a boot volume. It stays blank, since every guest boots from the one image."""
        self.create_volume(volume)
        return None, True

    def initialize_connection(self, volume, connector, **kwargs):
        return {"driver_volume_type": "local", "data": {"volume_id": volume.id}}

    def get_volume_stats(self, refresh=False):
        return {
            "volume_backend_name": "files",
            "vendor_name": "dmsctl",
            "driver_version": "1",
            "storage_protocol": "local",
            "total_capacity_gb": _CAPACITY_GB,
            "free_capacity_gb": _CAPACITY_GB,
            "reserved_percentage": 0,
        }

    def _not_needed(self, *args, **kwargs):
        """A local file has no storage server to prepare."""

    check_for_setup_error = create_export = ensure_export = remove_export = terminate_connection = _not_needed
