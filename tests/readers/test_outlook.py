"""Outlook messages, in a compound file that the test writes."""

import struct

from compressed_rtf import compress
from reading import block_with, read

END = 0xFFFFFFFE
NONE = 0xFFFFFFFF


def compound(tree):
    """A dict is a storage. All streams are short, so they lie in the root's mini stream."""
    entries, mini, chains = [], bytearray(), []

    def add(name, content, kind):
        entry = {"name": name.encode("utf-16-le"), "kind": kind, "next": NONE, "child": NONE, "start": 0, "size": 0}
        entries.append(entry)
        if isinstance(content, dict):
            holder, key = entry, "child"
            for inner, value in content.items():
                holder[key] = len(entries)
                holder, key = add(inner, value, 1 if isinstance(value, dict) else 2), "next"
        else:
            entry["start"], entry["size"] = len(chains), len(content)
            mini.extend(content + bytes(-len(content) % 64))
            chains.extend([*range(len(chains) + 1, len(mini) // 64), END])
        return entry

    # Sectors 0 to 2 are the allocation table, the mini stream's table and the directory.
    add("Root Entry", tree, 5).update(start=3, size=len(mini))
    directory = b"".join(
        struct.pack("<64sHBBI", e["name"], len(e["name"]) + 2, e["kind"], 1, NONE)
        + struct.pack("<II36xIQ", e["next"], e["child"], e["start"], e["size"])
        for e in entries
    )
    header = struct.pack("<Q16x5H6x10I", 0xE11AB1A1E011CFD0, 62, 4, 0xFFFE, 12, 6, 1, 1, 2, 0, 4096, 1, 1, END, 0, 0)
    tables = (struct.pack(f"<{len(table)}I", *table) for table in ([0xFFFFFFFD, END, END, END], chains))
    tables = [sector.ljust(4096, b"\xff") for sector in (header, *tables)]
    return b"".join([*tables, directory.ljust(4096, b"\0"), mini.ljust(4096, b"\0")])


def message(subject, header_bytes=32, **streams):
    named = {f"__substg1.0_{name[1:]}": content for name, content in streams.items()}
    return {
        "__properties_version1.0": bytes(header_bytes),
        "__substg1.0_0037001F": subject.encode("utf-16-le"),
        **named,
    }


def test_a_message_whose_only_text_is_rtf_is_read():
    body = compress(rb"{\rtf1\ansi\ansicpg936 Meet at \'b1\'b1\'be\'a9.}")

    assert read("a.msg", compound(message("Travel", _10090102=body))).text == "# Travel\n\nMeet at 北京."


def test_a_message_within_a_message_is_read():
    inner = message("Tide tables", 24, _1000001F="High water at six.".encode("utf-16-le"))
    attachment = {
        "__properties_version1.0": bytes(8),
        "__substg1.0_3001001F": "Forwarded".encode("utf-16-le"),
        "__substg1.0_3701000D": inner,
    }
    block = block_with(read("a.msg", compound(message("Fwd") | {"__attach_version1.0_#00000000": attachment})), "six")

    assert (block.place, block.headings) == ("Forwarded", ("Fwd", "Tide tables"))
