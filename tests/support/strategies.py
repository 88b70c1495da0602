"""Generated values, rich in the strings that YAML readers disagree about."""

from hypothesis import strategies as st

AWKWARD = [
    "0981",
    "4e21",
    "y",
    "N",
    "no",
    "on",
    "12:30",
    "1.30",
    "007",
    "0x1f",
    "0o17",
    "1_000",
    "null",
    "~",
    "true",
    "2024-01-02",
    ".5",
    ".inf",
    "<<",
    "=",
    "-",
    "a: b",
    "a #b",
    "- a",
    "{{ x }}",
    "${x}",
    "$(x)",
    "*a",
    "&a",
    "!a",
    "'",
    '"',
    " a",
    "a ",
    "a\n",
    "a\nb",
    "\na",
    "a\n\n",
    " \n",
    "\t",
    "---",
    "a\n---\nb",
    "é",
    "\u2028",
    "\x85",
    "\ufeff",
    "😀",
    "",
]

AWKWARD_FOR_TOOLS = ["019", "y", "${x}", "$${x}", "%{x}", "{{ x }}", "null", "1e3", "a: b", "\\n\n"]

texts = st.sampled_from(AWKWARD) | st.text() | st.text("0123456789.eE+-_:xyn \n#")
scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts
)
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(texts, inner))

# Few keys, so that two trees often meet.
_keys = st.sampled_from("abc")
trees = st.dictionaries(
    _keys, st.recursive(scalars | st.lists(scalars), lambda inner: st.dictionaries(_keys, inner))
)
