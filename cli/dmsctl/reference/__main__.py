"""Write both again. Run it from the repository's top folder."""

from pathlib import Path

from dmsctl.editor_schema import SHIPPED
from dmsctl.reference.json_schema import json_schema
from dmsctl.reference.page import with_current_tables

page = Path("docs/settings.md")
page.write_text(with_current_tables(page.read_text()))
SHIPPED.write_text(json_schema())
