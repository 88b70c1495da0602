"""What a rendered release fetches on the cluster: every image that it names, and downloads."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from aicr.bundles.contents import BundleContents
from aicr.bundles.job_code import SPEC_FILE
from aicr.bundles.rendering.chart_files import ChartFiles
from aicr.bundles.rendering.objects import CRD, Rendered
from aicr.bundles.rendering.releases import RenderedRelease, render_again
from aicr.core.documents import rendered
from aicr.core.documents.tree import KeyPath, Tree
from aicr.core.images import DIGEST, ImageName, names_a_host, parse_image
from aicr.core.kube.quantities import maps_in

_CONTAINERS = ("containers", "initContainers", "ephemeralContainers")
_IMAGE_KEY = re.compile(r"(?i)image(s|_?(name|ref|reference|override|url))?$")
_PART_VARIABLE = re.compile(r"(?i)(.*IMAGE.*?)_(REGISTRY|REPOSITORY|REPO|NAME|TAG|VERSION|DIGEST)")
_WORD = re.compile(r"[\w.:/@-]+", re.ASCII)
_COMMENT = re.compile(r"(?m)^\s*#.*")
# With no key to say so, nvidia.com/gpu:NoSchedule and nvidia.com/gpu:1 must not pass for images.
_RELEASE_TAG = re.compile(r"latest|v[0-9].*|.*[0-9]\.[0-9].*|.*[0-9a-f]{7}.*")


class Mention(NamedTuple):
    # Its parts joined, and otherwise as written.
    text: str
    path: KeyPath
    is_node_local: bool = False
    # A container runtime takes a name with no tag for :latest. An operator adds a tag of its own.
    is_a_containers: bool = False

    @property
    def name(self) -> ImageName | None:
        name = parse_image(self.text)
        is_bare = not self.is_a_containers and not re.search(r":[^/]*$", self.text)
        return name._replace(tag="") if name and is_bare else name


class Use(NamedTuple):
    mention: Mention
    within: Rendered


class Pulls(NamedTuple):
    uses: tuple[Use, ...]
    # Why it is not known what an upgrade pulls.
    upgrade_failure: str = ""


def pulls_of(release: RenderedRelease) -> Pulls:
    """A chart may keep a hook for upgrades alone, so one that asks is rendered as both."""
    found, failure = list(release.objects), ""
    if release.chart and not release.failure and _asks_whether_upgrade(release.chart):
        upgrade = render_again(release, as_upgrade=True)
        known = {each.text for each in found}
        found += (each for each in upgrade.objects if each.text not in known)
        failure = upgrade.failure
    # The ConfigMap of one of our Jobs holds code and assertions.
    skipped = (CRD, "Secret", "ConfigMap") if program_of(release) else (CRD, "Secret")
    uses = (
        Use(mention, each)
        for each in found
        if each.kind not in skipped
        for mention in mentions_in(each.value)
    )
    return Pulls(tuple(uses), failure)


def _asks_whether_upgrade(chart: ChartFiles) -> bool:
    texts = (
        data for name, data in chart.all_files() if name.startswith(("templates/", "manifests/"))
    )
    return any(b".IsUpgrade" in text or b".IsInstall" in text for text in texts)


def downloads_of(release: RenderedRelease) -> dict[str, str]:
    """The SHA-256 of each URL that a Job of ours fetches."""
    pins = maps_in((program_of(release) or {}).get("crds"))
    return {each["url"]: each["sha256"] for each in pins if not each["url"].startswith("data:")}


def deployers_images(contents: BundleContents) -> Iterator[Mention]:
    """Of the deployer's own Jobs, which belong to no release."""
    return mentions_in(contents.deployer.read_job_spec(contents.root))


def program_of(release: RenderedRelease) -> Tree | None:
    """The specification of one of our own Jobs."""
    for each in release.objects:
        if each.kind == "ConfigMap" and each.get("data", "incluster.job.py"):
            return msgspec.json.decode(each.get("data", SPEC_FILE, default="{}"), type=Tree)
    return None


def mentions_in(value: Any, path: KeyPath = ()) -> Iterator[Mention]:
    """
    >>> spec = {"driver": {"repository": "example.com/a", "image": "driver", "version": "5"}}
    >>> [each.text for each in mentions_in(spec)]
    ['example.com/a/driver:5']
    """
    if isinstance(value, dict):
        yield from _in_map(value, path)
    elif isinstance(value, list):
        yield from _in_split_variables(value, path)
        for index, item in enumerate(value):
            yield from mentions_in(item, (*path, index))
    elif isinstance(value, str):
        yield from _in_text(value, path, _key_of(path))


def _key_of(path: KeyPath) -> str:
    """An item of a list, or of a map of images, goes by the key of the whole."""
    keys = [step for step in path[-2:] if isinstance(step, str)]
    return "images" if keys[:1] == ["images"] else "".join(keys[-1:])


def _in_map(fields: Tree, path: KeyPath) -> Iterator[Mention]:
    if fields.get("enabled") is False:
        return
    taken: tuple[str, ...] = ("annotations", "labels", "description")
    if text := _joined(fields, path):
        is_a_containers = len(path) > 1 and path[-2] in _CONTAINERS
        policy = fields.get("imagePullPolicy") or fields.get("pullPolicy")
        yield Mention(text, path, policy == "Never", is_a_containers)
        taken += ("repository", "name", "reference")
        taken += ("image",) if isinstance(fields.get("image"), str) else ()
    elif isinstance(value := fields.get("value"), str) and "name" in fields:
        name = str(fields["name"])
        yield from _in_text(value, (*path, "value"), "" if _PART_VARIABLE.fullmatch(name) else name)
        taken += ("value",)
    for key, item in fields.items():
        if key not in taken:
            yield from mentions_in(item, (*path, key))


def _joined(fields: Tree, path: KeyPath) -> str:
    """The image that a map names, whole or in parts."""

    def first(*keys: str) -> str:
        parts = (fields.get(key) for key in keys)
        return next((str(each) for each in parts if each and type(each) in (str, int, float)), "")

    image, repository = first("image"), first("repository", "repo")
    if len(path) > 1 and path[-2] in _CONTAINERS:
        return image
    parts = [repository, first("name", "reference")] if _IMAGE_KEY.search(_key_of(path)) else []
    if image:
        parts = [image] if "/" in image and names_a_host(image) else [repository, image]
    if not any(parts):
        return ""
    text = "/".join(filter(None, (first("registry"), *parts)))
    tag, digest = first("tag", "version", "imageTag"), first("digest", "containerSHA", "sha")
    if re.fullmatch(DIGEST, tag):
        tag, digest = "", tag
    text += f":{tag}" if tag and not re.search(r"[:@][^/]*$", text) else ""
    text += f"@{'' if ':' in digest else 'sha256:'}{digest}" if digest and "@" not in text else ""
    is_plain = _looks_like_one(text) or (names_a_host(text) and "/" in text and "{" not in text)
    return text if is_plain else ""


def _in_split_variables(items: list[Any], path: KeyPath) -> Iterator[Mention]:
    """As in PROXY_IMAGE_REGISTRY, PROXY_IMAGE_REPOSITORY and PROXY_IMAGE_TAG."""
    groups: dict[str, Tree] = defaultdict(dict)
    for item in items:
        if isinstance(item, dict) and (found := _PART_VARIABLE.fullmatch(str(item.get("name")))):
            groups[found[1]][found[2].lower()] = item.get("value")
    for fields in groups.values():
        if text := _joined(fields, ("image",)):
            yield Mention(text, path)


def _looks_like_one(text: str) -> bool:
    """A bare word, such as `ubuntu`, may as well name the image of a virtual machine."""
    name = parse_image(text)
    is_tagged = bool(re.search(r":[^/]*$", text))
    return name is not None and (is_tagged or ("/" in text and names_a_host(text)))


def _in_text(text: str, path: KeyPath, key: str) -> Iterator[Mention]:
    if _is_announced_by(key, text):
        yield Mention(text, path)
    elif isinstance(inner := _document_in(text), dict | list):
        yield from mentions_in(inner, path)
    elif ":" in text:
        text = _COMMENT.sub("", text)
        for word in _WORD.finditer(text):
            flag = text[max(0, word.start() - 12) : word.start()]
            if _is_surely_one(word[0], is_announced=bool(re.search(r"(?i)image[=:] ?$", flag))):
                yield Mention(word[0], path)


def _is_announced_by(key: str, text: str) -> bool:
    """
    >>> _is_announced_by("RELATED_IMAGE_DB", "db:11.8"), _is_announced_by("IMAGE_CACHE", "db:6379")
    (True, False)
    """
    if "image" not in key.lower() or not (name := parse_image(text)):
        return False
    if _IMAGE_KEY.search(key):
        return _looks_like_one(text) or (key.endswith("_IMAGE") and text not in ("true", "false"))
    is_versioned = name.digest or (":" in text and _RELEASE_TAG.fullmatch(name.tag))
    return bool(is_versioned) or ("/" in text and _looks_like_one(text))


def _is_surely_one(word: str, *, is_announced: bool) -> bool:
    if not re.search(r":[^/]*$", word) or not (name := parse_image(word)):
        return False
    is_release = bool(_RELEASE_TAG.fullmatch(name.tag))
    return is_announced or bool(name.digest) or ("/" in word and names_a_host(word) and is_release)


def _document_in(text: str) -> Any:
    """An operator's settings, or a pod template, within a ConfigMap."""
    if not re.search(r"(?i)(image\w*|repository)\"?:", text) or re.search(r"(?m)^---", text[1:]):
        return None
    try:
        value = rendered.load(text)
    except (ValueError, TypeError):
        return None
    # A script may happen to parse, with whole lines of it as keys.
    return None if isinstance(value, dict) and any(" " in key for key in value) else value
