"""Tables for explorations, and a way to run one in this process."""

import numpy as np
import pandas as pd

from support.studies import run_in_process


def plants(count=120, seed=0):
    """Independent rows, in which only height follows light."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(10, 2, (count, 4)), columns=["light", "water", "salt", "height"])
    return frame.assign(height=frame["height"] + frame["light"]).round(3)


def pupils(schools=20, classes=3, size=5, seed=0):
    """Tables of pupils and of their classes. Only the second says which school a class is in."""
    random = np.random.default_rng(seed)
    school, room = np.repeat(range(schools), classes), np.repeat(range(schools * classes), size)
    rooms = pd.DataFrame({"class_id": [f"c{n}" for n in range(len(school))], "school_id": [f"s{n}" for n in school]})
    rooms["budget"] = random.normal(size=schools).round(2)[school]
    scores = random.normal(size=(len(room), 2)) + random.normal(size=(schools, 2))[school[room]]
    children = pd.DataFrame(scores.round(2), columns=["maths", "sleep"]).assign(class_id=[f"c{n}" for n in room])
    return {"pupils": children, "classes": rooms}


def explored(folder, frame, until="analysis", name="plants.csv", **settings):
    """Save the table beside the folder, and explore it with no model unless the settings name one."""
    file = folder.with_name(f"{folder.name}-{name}")
    file.parent.mkdir(exist_ok=True)
    frame.to_parquet(file) if name.endswith(".parquet") else frame.to_csv(file, index=False)
    return run_in_process(folder, data=[file], until=until, **{"explore": {}} | settings)
