"""What verifying a study found."""

from dataclasses import dataclass, field


@dataclass
class Verification:
    problems: list[str] = field(default_factory=list)
    from_prepared: bool = False
    unfinished: list[str] = field(default_factory=list)
    # Notebooks whose code is not this release's. They replay, but someone should read what they compute.
    own_code: list[str] = field(default_factory=list)
    # The stages that an earlier release ran, and whose wording this one therefore cannot repeat, with that release.
    earlier: dict[str, str] = field(default_factory=dict)
    has_manuscript: bool = False
    is_text_replayed: bool = False
    # Sentences of the manuscript with numbers that no cell computed.
    typed: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        """For a study with no problems."""
        checked = "results and the manuscript" if self.is_text_replayed else "results"
        return f"verified{' from prepared data' if self.from_prepared else ''}: the {checked} came out as stored."

    @property
    def remarks(self) -> list[str]:
        """What a reader of a verified study should still know."""
        remarks = []
        if self.has_manuscript and not self.is_text_replayed:
            remarks.append(
                f"The text was not replayed: release {self.earlier['document']} stored it without its references. "
                "Nothing has checked what the manuscript says. `scientist run --from figures` makes it again."
            )
        if self.earlier:
            releases = " and ".join(sorted(set(self.earlier.values())))
            remarks.append(
                f"Release {releases} ran these stages, so their notebooks' outputs and figures were not compared: "
                f"{', '.join(self.earlier)}."
            )
        if self.own_code:
            remarks.append(f"Read {', '.join(self.own_code)} too: the code there is not what this release ships.")
        if self.unfinished:
            remarks.append(f"Not run yet, so not checked: {', '.join(self.unfinished)}.")
        if self.typed:
            remarks += ["Numbers in these sentences were typed, and no cell computed them:"]
            remarks += [f"- {sentence}" for sentence in self.typed]
        return remarks
