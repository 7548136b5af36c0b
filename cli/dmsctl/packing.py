"""Zstandard on every core."""

import os
import shutil
from compression.zstd import CompressionParameter, ZstdFile
from typing import IO


def compress(source: IO[bytes], target: IO[bytes], level: int) -> None:
    options: dict[int, int] = {
        CompressionParameter.compression_level: level,
        CompressionParameter.nb_workers: os.process_cpu_count() or 1,
    }
    with ZstdFile(target, "w", options=options) as packed:
        shutil.copyfileobj(source, packed)
