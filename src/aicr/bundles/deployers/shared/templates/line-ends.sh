# This is one line that ends in a comment, so that it still parses with CRLF line ends.
if IFS= read -r line <"${BASH_SOURCE[0]}" && [ "$line" != "${line%$'\r'}" ]; then echo "error: ${BASH_SOURCE[0]} has CRLF line ends, as Git's core.autocrlf gives; bundle it again, and commit the bundle's .gitattributes" >&2; exit 1; fi # CR
