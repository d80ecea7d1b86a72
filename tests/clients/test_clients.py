"""Real clients get file and line for a stripped program."""

import pytest

from support.clients import LINE_CLIENTS, backtrace, file_and_line, gdb
from support.dbgfs import WAYS
from support.programs import build_program


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("client", LINE_CLIENTS)
def test_client_finds_debug_file_by_build_id(dbgfs, app, symbols, client, way):
    dbgfs.enables(file_and_line(client, app), symbols, way=way)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("client", LINE_CLIENTS)
def test_client_finds_debug_file_by_debuglink(dbgfs, linked, symbols, client, way):
    dbgfs.enables(file_and_line(client, linked), symbols, way=way)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("client", ["gdb", "lldb"])
def test_debuggers_work_for_every_user(any_user, app, symbols, client, way):
    any_user.enables(file_and_line(client, app), symbols, way=way)


@pytest.mark.parametrize("client", ["readelf", "llvm-symbolizer", "eu-addr2line", "perf", "valgrind"])
def test_other_clients_work_under_run_for_every_user(any_user, app, symbols, client):
    any_user.enables(file_and_line(client, app), symbols)


def test_debuglink_works_for_every_user(any_user, linked, symbols):
    any_user.enables(file_and_line("gdb", linked), symbols)
    any_user.enables(file_and_line("eu-addr2line", linked), symbols)


def test_gdb_prints_a_backtrace_with_arguments(any_user, app, symbols):
    any_user.enables(backtrace(app), symbols)


def test_gdb_lists_source_without_a_warning_about_its_date(dbgfs, app, symbols):
    answer = dbgfs.ask(gdb(["list measure"], app.path, proofs=["return reading->value"]), symbols)
    answer.is_complete()
    assert "more recent" not in answer.result.output


@pytest.mark.parametrize("client", ["gdb", "lldb", "llvm-symbolizer"])
def test_shared_library_is_served(dbgfs, client):
    library = build_program("library", flags=["-shared", "-fPIC"])
    dbgfs.enables(file_and_line(client, library), library.debug)


@pytest.mark.parametrize("client", ["gdb", "readelf", "llvm-symbolizer"])
def test_another_programs_debug_file_does_not_help(dbgfs, app, other, client):
    answer = dbgfs.ask(file_and_line(client, app), other.debug)
    answer.is_empty()
    assert other.source not in answer.result.output
