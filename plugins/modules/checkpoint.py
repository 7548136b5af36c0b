"""Only the manual of the action of this name, which runs on the controller."""

DOCUMENTATION = """
module: checkpoint
short_description: Give a NameNode that has no folder the SecondaryNameNode's checkpoint
description: It is streamed through the controller.
options:
  host: {description: The host of the SecondaryNameNode., required: true}
"""
