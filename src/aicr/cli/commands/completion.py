import argparse

EXAMPLES = """\
examples:
  source <(aicr completion bash)
  aicr completion fish > ~/.config/fish/completions/aicr.fish
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "pwsh"))


def run(args: argparse.Namespace) -> int:
    from argcomplete.shell_integration import shellcode

    print(shellcode(["aicr"], shell="powershell" if args.shell == "pwsh" else args.shell))
    return 0
