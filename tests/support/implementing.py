"""A small method for a scripted model to implement: ridge regression on standardised features."""

import numpy as np

from ai_scientist_nb.implement.request import requested
from ai_scientist_nb.study.request import Request

INSTRUCTION = """Predict the target from the features.
Standardise each feature by its mean and standard deviation. Then solve for the weights with a ridge penalty.
Report the calibration of the predictions."""
CONCEPTS = [
    {
        "id": "standardise",
        "name": "Feature standardisation",
        "formula": r"z = (x - \mu) / \sigma",
        "parameters": ["x", "mean", "sd"],
        "contract": "x is (n, d), and mean and sd are (d,). Returns z, (n, d).",
        "removal": "The features are only centred.",
        "statement": "S2",
    },
    {
        "id": "ridge",
        "name": "Ridge penalty",
        "formula": r"w = (Z^\top Z + \lambda I)^{-1} Z^\top y",
        "parameters": ["z", "y", "penalty"],
        "contract": "z is (n, d) and y is (n,). Returns w, (d,).",
        "removal": "Ordinary least squares.",
        "statement": "S3",
    },
]
MEASURE = """import numpy as np

def measure(outputs, data, settings):
    errors = outputs["prediction"] - data["y"]
    return {"rmse": np.sqrt(np.mean(errors**2)), "mae": np.abs(errors).mean()}
"""
PLAN = {
    "data_plan": "The features are used as they are.",
    "model_plan": "A linear model.",
    "training_plan": "The weights are solved for on a resample of the rows.",
    "testing_plan": "Errors are measured on held-out rows.",
    "outputs": [{"id": "prediction", "contract": "One float a row."}],
    "metrics": [
        {"id": "rmse", "name": "RMSE", "definition": "The root mean squared error.", "better": "lower"},
        {"id": "mae", "name": "MAE", "definition": "The mean absolute error.", "better": "lower"},
    ],
    "settings": [{"name": "penalty", "full": "5.0", "tiny": "4.0"}],
    "measure": MEASURE,
}
TESTS = {
    "standardise": {
        "test": """import numpy as np
from method import standardise

def test_standardise(rng):
    x = rng.normal(3, 7, (20, 4))
    z = standardise(x, x.mean(0), x.std(0))
    assert np.allclose(z.mean(0), 0) and np.allclose(z.std(0), 1), "not of mean 0 and variance 1"
""",
        "replacement": "def standardise(x, mean, sd):\n    return x - mean\n",
    },
    "ridge": {
        "test": """import numpy as np
from method import ridge

def test_ridge(rng):
    z, y = rng.normal(size=(20, 4)), rng.normal(size=20)
    w = ridge(z, y, 3.0)
    assert np.allclose(z.T @ (y - z @ w), 3.0 * w), "the penalised gradient does not vanish"
""",
        "replacement": "import numpy as np\n\ndef ridge(z, y, penalty):\n    return np.linalg.lstsq(z, y)[0]\n",
    },
}
RIDGE = "np.linalg.solve(z.T@z.copy() + penalty * np.eye(z.shape[1]), z.T @ y)"
METHOD = f"""import numpy as np

def standardise(x, mean, sd):
    return (x - mean) / sd

def ridge(z, y, penalty):
    return {RIDGE}
"""
FITTING = 'weights = ridge(standardise(x, mean, sd), y - y.mean(), settings["penalty"])'
TRAIN = f"""import numpy as np
from method import *

def fit(data, settings, seed, log):
    rows = np.random.default_rng(seed).integers(len(data["y"]), size=len(data["y"]))
    x, y = data["x"][rows], data["y"][rows]
    mean, sd = x.mean(0), x.std(0)
    {FITTING}
    log(y.var())
    return mean, sd, weights, y.mean()

def apply(model, data):
    assert "y" not in data
    mean, sd, weights, level = model
    return {{"prediction": standardise(data["x"], mean, sd) @ weights + level}}
"""
ADVICE = {
    "doubts": [],
    "uncovered": ["S4"],
    "experiments": [{"purpose": "A stronger penalty.", "changes": [{"setting": "penalty", "value": "50"}]}],
}


def script(model, method=METHOD, train=TRAIN):
    """The code's author always claims to be done, and mends nothing."""
    model.by_key |= {
        "concepts": {"concepts": CONCEPTS, "title": "Standardised ridge regression", "queries": ["ridge regression"]},
        "data_plan": PLAN,
        "test": lambda prompt: TESTS["ridge" if "import ridge" in prompt else "standardise"],
        "method": {"method": method, "train": train, "done": True},
        "edits": {"edits": [], "disputes": [], "done": True},
        "doubts": ADVICE,
        "coverage": {"coverage": [{"sentence": "S4", "finding": "another evaluation", "line": ""}]},
        "assessment": {"assessment": "It is all there.", "correctness": 5},
    }
    return model


def data_in(folder):
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 3)) * [0.01, 1, 100]
    np.savez(folder / "rows.npz", x=x, y=x @ [100, 1, 0.01] + random.normal(size=60))
    return folder / "rows.npz"


def request_for(folder, model, instruction=INSTRUCTION, task=None, references=(), rival=None, papers=(), **settings):
    own = {"target": ["y"], "seeds": 2} | settings.pop("implement", {})
    settings = {"model": "scripted", "base_url": model.url, "offline": True, "effort": "quick"} | settings
    settings |= {"kind": "implement", "implement": own}
    request = Request(folder / "study", (str(data_in(folder)),), settings=settings, papers=papers)
    return requested(request, instruction, task, references, rival)
