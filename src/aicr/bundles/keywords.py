"""`aicr.BundleOptions`, made from the options. `make docs` spells it out for type checkers."""

from typing import TypedDict

from aicr.bundles import request
from aicr.core.keywords import keyword_type
from aicr.core.request import fields_of

_TYPES = {each.keyword: keyword_type(each) for each in fields_of(request.BundleOptions)}

BundleOptions = TypedDict("BundleOptions", _TYPES, total=False)
