"""A line's ancestors, for drawing."""

from dataclasses import dataclass

from breeding.models import Germplasm
from breeding.models.pedigrees import ancestry
from core.sections import Link

GENERATIONS = 4


@dataclass(frozen=True)
class Node:
    link: Link | None
    """None for an unknown parent."""
    role: str = ""
    parents: tuple["Node", ...] = ()
    intermediate: bool = False
    goes_on: bool = False
    """Whether it has parents that are too far back to be drawn."""

    def as_text(self) -> list[str]:
        own = f"{self.role}: {self.link or 'unknown'}" if self.role else str(self.link)
        return [own + " ..." * self.goes_on, *(f"    {row}" for parent in self.parents for row in parent.as_text())]


def ancestor_tree(line: Germplasm) -> Node:
    links = {link.germplasm_id: link for link in ancestry([line.pk]).order_by().select_related("female", "male")}

    def node(own: Germplasm | None, role: str, generation: int) -> Node:
        if own is None:
            return Node(None, role)
        link = links.get(own.pk)
        if link is None or not (link.female or link.male):
            return Node(Link.to(own), role, (), own.intermediate)
        if generation == GENERATIONS:
            return Node(Link.to(own), role, (), own.intermediate, goes_on=True)
        parents = {"selfed": link.female} if link.female == link.male else {"female": link.female, "male": link.male}
        drawn = tuple(node(parent, part, generation + 1) for part, parent in parents.items())
        return Node(Link.to(own), role, drawn, own.intermediate)

    return node(line, "", 0)
