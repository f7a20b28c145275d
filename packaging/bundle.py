"""Freezes the app with PyInstaller, and packs it for this platform into dist/."""

import shutil
import subprocess
import sys
from pathlib import Path

from bundling import BUILD, DIST, FROZEN, NAME, ROOT, TITLE, debian, download, icons
from bundling.notices import write_notices


def freeze() -> None:
    write_notices()
    icons.ICO.write_bytes(icons.ico())
    icons.ICNS.write_bytes(icons.icns())
    options = ["--noconfirm", "--log-level=WARN", f"--workpath={BUILD}", f"--distpath={FROZEN}"]
    subprocess.run([sys.executable, "-m", "PyInstaller", *options, ROOT / "packaging" / "app.spec"], check=True)


def disk_image() -> Path:
    contents, image = BUILD / "dmg", download("macos", "dmg")
    shutil.rmtree(contents, ignore_errors=True)
    # ditto keeps the links and attributes that PyInstaller's ad hoc signature covers.
    subprocess.run(["ditto", FROZEN / f"{TITLE}.app", contents / f"{TITLE}.app"], check=True)
    (contents / "Applications").symlink_to("/Applications")
    options = ["-volname", TITLE, "-fs", "HFS+", "-format", "ULFO", "-ov"]
    subprocess.run(["hdiutil", "create", *options, "-srcfolder", str(contents), str(image)], check=True)
    return image


def zip_file() -> Path:
    return Path(shutil.make_archive(str(download("windows", "zip").with_suffix("")), "zip", FROZEN, NAME))


def main() -> None:
    if sys.platform == "linux" and not shutil.which("dpkg-shlibdeps"):
        sys.exit("On Linux this builds a .deb, which needs Debian or a relative, with dpkg-dev.")
    for folder in (BUILD, DIST):
        folder.mkdir(parents=True, exist_ok=True)
    print("Freezing the app. This takes a few minutes.", file=sys.stderr)
    freeze()
    print({"darwin": disk_image, "win32": zip_file}.get(sys.platform, debian.build)())


if __name__ == "__main__":
    main()
