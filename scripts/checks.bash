# What the check-* scripts share: a directory outside the checkout, and processes that end with the script.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
# shellcheck disable=SC2046
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$work"' EXIT

fail() {
    echo "$(basename "$0"): $*" >&2
    exit 1
}

# Runs a command until it succeeds, for at most 30 seconds.
eventually() {
    for _ in {1..300}; do
        "$@" && return
        sleep 0.1
    done
    fail "waited in vain for: $*"
}

# Prints a page's blocks of code in a language, or only the one with that number: code_block PAGE LANGUAGE [NUMBER]
code_block() {
    awk -v fence='```'"$2" -v wanted="${3:-}" '
        /^```/ { inside = $0 == fence && (++number == wanted || wanted == ""); next }
        inside' "$1"
}
