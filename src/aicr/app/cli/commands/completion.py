from typing import Annotated

from argcomplete.shell_integration import shellcode

from aicr.core.request import Option, Request

EXAMPLES = """\
  source <(aicr completion bash)
  aicr completion fish > ~/.config/fish/completions/aicr.fish
"""

_SHELLS = ("bash", "zsh", "fish", "pwsh")


class CompletionRequest(Request, frozen=True):
    shell: Annotated[str, Option(", ".join(_SHELLS), "SHELL", choices=_SHELLS, is_positional=True)]


def run(request: CompletionRequest) -> None:
    print(shellcode(["aicr"], shell="powershell" if request.shell == "pwsh" else request.shell))
