"""Atlas's war, unpacked, with our type definitions and a Java of its own."""

import json
import re
import shutil
import zipfile
from pathlib import Path
from typing import Any

import yaml

from dmsctl.artifacts import maven
from dmsctl.artifacts.atlas_types import type_definitions
from dmsctl.artifacts.jvm import WithOwnJava
from dmsctl.artifacts.recipe import Lock, sha256_of
from dmsctl.errors import Failure

_FILES = Path(__file__).parent / "atlas_files"
_CONTEXT = "applicationContext.xml"
_NAME_AS_HTML = rb"\w+\.displayText(?= *\+ *.</option>)"  # in the lineage tab's search box
# Atlas's release profile leaves it out of the war, for its licence.
_BERKELEY_DB = {"com.sleepycat:je:18.3.12": "0a42bb7d53c0cfa7e445eb57bc2bf74fedbb8d22d7216a12dafa2a3aefe5c73e"}


class AtlasRecipe(WithOwnJava):
    name = "atlas"
    coordinates = "org.apache.atlas:atlas-webapp:{}::war"

    def ingredients(self) -> Any:
        return [
            [sha256_of(file) for file in sorted(_FILES.iterdir())],
            _BERKELEY_DB,
            str(_NAME_AS_HTML),
            self.java.ingredients(),
        ]

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        root, war = scratch / "release", self.distribution(lock, scratch)
        if zipfile.is_zipfile(war):
            shutil.unpack_archive(war, root / "webapp", "zip")
        if not (context := root / "webapp/WEB-INF" / _CONTEXT).exists():
            raise Failure(f"{war.name} is not Atlas's war: it has no WEB-INF/{_CONTEXT}.")
        shutil.copy(_FILES / _CONTEXT, context)
        for view in root.glob("webapp/**/js/views/graph/LineageLayoutView.js"):
            view.write_bytes(re.sub(_NAME_AS_HTML, rb"_.escape(\g<0>)", view.read_bytes()))
        for jar in maven.fetch(_BERKELEY_DB, scratch).values():
            jar.replace(root / "webapp/WEB-INF/lib" / jar.name)
        (models := root / "models/0000-dms").mkdir(parents=True)
        definitions = type_definitions(yaml.safe_load((_FILES / "types.yml").read_bytes()))
        (models / "types.json").write_text(json.dumps(definitions, indent=1))
        self.java.build(lock, scratch, prefix).rename(root / "java")
        return root
