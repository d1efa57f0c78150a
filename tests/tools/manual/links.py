"""Finds what Markdown pages point at and is not there, for the source tree and for an installed copy."""

import re

CODE_BLOCK = re.compile(r"^```.*?^```", re.M | re.S)
LINK = re.compile(r"\]\((?!\w+://)([^)#\s]*)#?([^)\s]*)\)")


def prose(page):
    return CODE_BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Gives the file and the anchor of each link that stays on this machine."""
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in LINK.findall(prose(page))]


def broken_links(page):
    return [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def missing_sources(page, files):
    """`files` are the paths in the source tree. A page may name one by its last parts, or several by a pattern."""
    paths = {path for file in files for path in (file, *file.parents[:-1])}
    tops = tuple({f"{file.parts[0]}/" for file in files if len(file.parts) > 1})
    named = set(re.findall(r"`([\w.*/-]+)`", prose(page)))
    named |= set(re.findall(r"(?<![\w./-])(?:examples|tests)/[\w./-]*\w", page.read_text()))
    sources = [name for name in named if name.startswith(tops) or re.search(r"\w\.(c|h|def|py|sh|md)$", name)]
    return sorted(name for name in sources if not any(path.match(name.removeprefix("../")) for path in paths))


def missing_functions(page, read):
    """A page names a function as `name()` in `folder/file.c`, and several as a list before that file."""
    return [
        f"{name} in {file}"
        for names, file in re.findall(r"((?:`\w+\(\)`(?:,|\s+and)?\s+)+)in\s+`([\w./-]+)`", prose(page))
        for name in re.findall(r"\w+(?=\()", names)
        if not re.search(rf"\b{name}\(", read(file))
    ]
