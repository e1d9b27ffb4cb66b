"""What a request for a search copies into its study, and what it is refused for."""

from pathlib import Path
from typing import Any

from ai_scientist_nb.data.samples import read_samples
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.search.baselines import code_in
from ai_scientist_nb.search.record import CANDIDATES
from ai_scientist_nb.search.scoring import metric_for
from ai_scientist_nb.search.splitting import pose
from ai_scientist_nb.stats.metrics import metric_name
from ai_scientist_nb.study.archives import name_in_study
from ai_scientist_nb.study.layout import METRIC
from ai_scientist_nb.study.request import Request, checked_data


def files_for(own: dict[str, Any], candidates: tuple[Path, ...]) -> dict[str, Path | bytes]:
    """Return the files to copy into the study, and change the settings `own` to name the copies."""
    tests = [(f"data/test/{name_in_study(path)}", path) for path in map(checked_data, own.get("test", ()))]
    own |= {"test": [name for name, _ in tests]} if tests else {}
    copies = tests + [(f"{CANDIDATES}/{path.name}", checked_data(str(path))) for path in candidates]
    for _, path in copies[len(tests) :]:
        code_in(path)
    if own.get("metric", "").endswith(".py"):
        copies.append((METRIC, checked_data(own["metric"])))
        own["metric"] = METRIC
    elif "metric" in own:
        own["metric"] = metric_name(own["metric"])
    files: dict[str, Path | bytes] = {}
    for name, path in copies:
        if files.setdefault(name, path) != path:
            raise BadInput(f'Two files are both called "{path.name}". Rename one.')
    return files


def check(request: Request) -> None:
    """Refuse a target or a split that cannot be, before a study is created."""
    settings, files = request.resulting_settings(), {name: Path(str(path)) for name, path in request.files.items()}
    assert settings.search
    metric = metric_for(settings.search.metric, files.get(METRIC, Path()))
    train = read_samples([checked_data(path) for path in request.data], settings.reading)
    tests = [files[name] for name in settings.search.test]
    pose(train, read_samples(tests, settings.reading) if tests else None, settings, metric, [])
