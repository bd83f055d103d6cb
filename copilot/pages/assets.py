"""Where the browser finds our static files, whatever storage the host uses."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import urljoin

from django.apps import apps
from django.templatetags.static import static

THEME = Path(__file__).parent.parent / "static/copilot/css/theme.css"


def import_map(packages: tuple[str, ...]) -> dict[str, dict[str, str]]:
    """Resolve `copilot/lib/api.js` and `./api.js` alike to the stored, perhaps hashed, file.

    Manifest storage does not rewrite imports, so without this a new entry file would load
    whichever old modules the browser had kept.
    """
    imports = {}
    for package in packages:
        for path in _modules_of(package):
            url = static(path)
            imports[path] = url
            if (unhashed := urljoin(url, Path(path).name)) != url:
                imports[unhashed] = url
    return {"imports": imports}


def _modules_of(package: str) -> list[str]:
    app = next(app for app in apps.get_app_configs() if app.name == package)
    root = Path(app.path) / "static"
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*.js"))


@cache
def theme_variables() -> list[str]:
    return sorted(set(re.findall(r"--copilot-[\w-]+", THEME.read_text(encoding="utf-8"))))
