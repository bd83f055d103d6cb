"""Seeded calls of `query_metrics`. The paths follow the models, whatever the user may see."""

from tests.mcp_tools.one_policy.calls import CONSTANTS, Reads

FUNCTIONS = {
    "integer": ["sum", "avg", "median", "max", "count", "distinct"],
    "decimal": ["sum", "avg", "median", "min"],
    "text": ["count", "distinct", "min"],
    "date": ["min", "max", "count"],
}


class Questions(Reads):
    def call(self):
        model = self.pick(self.models)
        measures = [self.measure(model, f"m{n}") for n in range(self.pick([1, 1, 2, 3]))]
        args = {"model": f"shop.{model._meta.model_name}", "measures": measures}
        args["by"] = [self.group(model) for _ in range(self.pick([0, 1, 1, 2]))]
        args["filters"] = dict(self.filter(model) for _ in range(self.pick([0, 0, 1, 2])))
        if self.chance(0.15):
            measures.append({"as": "ratio", "formula": "m0 / count"})
        if self.chance(0.25) and (field := self.path_to("date", model)):
            args["period"] = {"field": field, "start": "2026-02-01", "end": "2026-02-28"}
            args["compare"] = self.pick([None, "previous_period", "previous_year"])
        if self.chance(0.15):
            args["having"] = {"m0__gte": CONSTANTS["integer"](self.random)}
        if args["by"] and self.chance(0.3):
            args |= {"order_by": [self.pick(["m0", "-m0"])], "limit": 2, "other": self.chance(0.5)}
        if self.chance(0.15):
            # The rows behind a figure, of a group whose key may be a hidden row's.
            group = [self.random.randint(1, 16) for _ in args["by"]]
            args["drill"] = {"group": self.pick([group, []]), "measure": "m0"}
        return "query_metrics", args

    def chance(self, probability):
        return self.random.random() < probability

    def path_to(self, kind, model):
        paths = (self.path(model) for _ in range(20))
        return next((path for path, found in paths if found == kind), None)

    def measure(self, model, name):
        path, kind = self.path(model)
        measure = {
            "as": name,
            "measure": self.pick(["count", *[f"{path}__{self.pick(FUNCTIONS[kind])}"] * 3]),
        }
        if self.chance(0.1) and (amount := self.path_to("decimal", model)):
            measure |= {"measure": "sum", "of": f"{amount} * 2"}
        if self.chance(0.15):
            measure["filters"] = dict([self.filter(model)])
        if self.chance(0.08):
            measure["show"] = self.pick(["share", "running"])
        return measure

    def group(self, model):
        path, kind = self.path(model)
        return f"{path}:{self.pick(['day', 'week', 'month'])}" if kind == "date" else path
