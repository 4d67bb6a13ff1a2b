"""Write the installed Django's imports, as grimp reads them, to a population file."""

import json
import sys
from pathlib import Path

import grimp

LAYERS_FROM_THE_BOTTOM = ["utils", "db", "forms", "views", "contrib"]


def main(destination: Path) -> None:
    graph = grimp.build_graph("django", cache_dir=None)
    modules = sorted(graph.modules)
    facts = {
        "imports": [
            {"importer": importer, "imported": imported}
            for importer in modules
            for imported in sorted(graph.find_modules_directly_imported_by(importer))
        ],
        "in_package": [
            {"module": module, "package": ".".join(module.split(".")[:2])}
            for module in modules
        ],
        "has_rank": [
            {"package": f"django.{layer}", "rank": rank}
            for rank, layer in enumerate(LAYERS_FROM_THE_BOTTOM)
        ],
    }
    header = {"model": "django.orm.json", "source": "fixture", "covers": list(facts)}
    destination.write_text(json.dumps({"population": header, "facts": facts}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
