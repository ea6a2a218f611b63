import os

from support.cli import COMMAND, run


def test_with_no_display_it_points_to_the_commands():
    finished = run(COMMAND, QT_QPA_PLATFORM="", DISPLAY="", WAYLAND_DISPLAY="")

    assert finished.returncode == 2
    assert "paddlemate install --new" in finished.stderr


def test_a_library_that_qt_lacks_is_named_with_its_package(tmp_path):
    (tmp_path / "libEGL.so.1").write_bytes(b"")
    search = os.pathsep.join([str(tmp_path), os.environ.get("LD_LIBRARY_PATH", "")])

    finished = run(COMMAND, LD_LIBRARY_PATH=search)

    assert finished.returncode == 1
    assert "libEGL.so.1" in finished.stderr
    assert "libegl1" in finished.stderr or "libglvnd" in finished.stderr
