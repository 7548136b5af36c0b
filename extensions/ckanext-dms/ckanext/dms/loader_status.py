"""xloader keeps its sysadmin token with each job, and shows the whole job to the dataset's editors."""

from collections.abc import Callable
from typing import Any

import ckan.plugins.toolkit as toolkit


@toolkit.side_effect_free
@toolkit.chained_action
def without_token(original: Callable[..., dict[str, Any]], context: Any, data_dict: Any) -> dict[str, Any]:
    status = original(context, data_dict)
    (status["task_info"] or {}).pop("api_key", None)
    return status
