"""explain says what a program needs, where each part was found, and why the rest were rejected."""

from support.archives import tar, tree
from support.commands import run, write
from support.packages import deb
from support.programs import build_linked_program, build_program


def test_found_debug_file_is_named_with_its_origin(dbgfs, app, symbols):
    explanation = dbgfs.explain(app.path, symbols)
    assert explanation.report["complete"]
    assert [(module["path"], module["build_id"]) for module in explanation.report["modules"]] == [
        (str(app.path), app.build_id)
    ]
    part = explanation.part("debuginfo")
    assert (part["id"], part["found"], part["origin"]) == (app.build_id, True, f"{symbols}!meter/app.debug")
    assert f"{symbols}!meter/app.debug" in dbgfs("explain", "-s", symbols, app.path).stdout


def test_missing_debug_file_is_named_with_where_it_was_sought(dbgfs, other, symbols):
    explanation = dbgfs.explain(other.path, symbols, status=1)
    assert not explanation.report["complete"]
    assert not explanation.part("debuginfo")["found"]
    text = dbgfs("explain", "-s", symbols, other.path, status=1).stdout
    assert other.build_id in text and str(symbols) in text


def test_build_id_can_be_explained(dbgfs, app, other, symbols):
    assert dbgfs.explain(app.build_id, symbols, app.path).part("debuginfo")["found"]
    assert not dbgfs.explain(other.build_id, symbols, status=1).part("debuginfo")["found"]


def test_unstripped_program_needs_nothing(dbgfs, app):
    assert dbgfs.explain(app.unstripped).report["complete"]


def test_debuglink_is_explained(dbgfs, linked, symbols):
    part = dbgfs.explain(linked.path, symbols).part("debuginfo")
    assert (part["name"], part["origin"]) == ("app.debug", f"{symbols}!dial/app.debug")


def rejection(dbgfs, program, source):
    rejected = dbgfs.explain(program.path, source, status=1).part("debuginfo")["rejected"]
    (reason,) = [entry["reason"] for entry in rejected if entry["origin"].startswith(str(source))]
    assert reason in dbgfs("explain", "-s", source, program.path, status=1).stdout
    return reason


def test_debuglink_file_of_another_build_is_rejected_for_its_crc(dbgfs, linked):
    assert "CRC" in rejection(dbgfs, linked, build_linked_program("later").debug)


def test_file_of_the_same_name_from_another_build_is_rejected_for_its_id(dbgfs, other):
    assert other.build_id in rejection(dbgfs, build_program("both", debuglink=True), other.debug)


def test_false_claim_in_a_package_is_rejected_for_its_id(dbgfs, app, other):
    lying = write("lying.deb", deb({f"usr/lib/debug/{app.id_name}": other.debug}))
    assert other.build_id in rejection(dbgfs, app, lying)


def test_stripped_copy_is_rejected_for_lacking_debug_information(dbgfs, app):
    reason = rejection(dbgfs, app, write("release.tar", tar({"app": app.path})))
    assert "strip" in reason or "debug" in reason


def test_program_with_nothing_to_go_by_is_told_so(dbgfs, symbols):
    program = build_program("anonymous", build_id="none")
    assert "build ID" in dbgfs("explain", "-s", symbols, program.path, status=1).stdout


def test_damaged_source_is_mentioned(dbgfs, app, symbols):
    source = tree("source", {"cut.tar.gz": symbols.read_bytes()[:600]})
    assert dbgfs.explain(app.path, source, status=1).mentions("cut.tar.gz")


def test_libraries_are_covered_on_request(dbgfs):
    library = build_program("library", flags=["-shared", "-fPIC", "-Dmain=entry"]).moved_to("lib/libmeasure.so")
    write("main.c", "int entry(int, char **); int main(int argc, char **argv) { return entry(argc, argv); }\n")
    run("gcc", "-g", "main.c", "-Llib", "-lmeasure", "-Wl,-rpath,$ORIGIN/lib", "-o", "program")
    assert len(dbgfs.explain("program", library.debug).report["modules"]) == 1
    report = dbgfs.json("explain", "--libraries", "-s", library.debug, "program", status=None)
    (module,) = [module for module in report["modules"] if module["build_id"] == library.build_id]
    assert [part["origin"] for part in module["parts"] if part["kind"] == "debuginfo"] == [str(library.debug)]


def test_subject_that_is_no_program_is_refused(dbgfs):
    assert "notes.txt" in dbgfs.refuses("explain", write("notes.txt", "plain text\n"))
    assert "absent" in dbgfs.refuses("explain", "absent")
