"""Extract facts from everyday notes, with the demo's dozen examples.

    python benchmarks/extract_notes.py

The notes are model-written and model-labelled. Each is followed by its facts: + for an increase,
- for a decrease.
"""

import json

import numpy as np
import pyarrow as pa
from extract import score

import semdb
from semdb.demo.utility import lesson

ENTITIES = """fertiliser, yield, mulch, weeds, drought, irrigation, aphids, ladybirds, discount,
    sales, churn, outage, complaints, chatbot, waiting time, caching, latency, patch, crashes,
    heater, condensation, gritting, falls, tyres, fuel use, overloading, wear, flushing, sediment"""
NOTES = """
The fertiliser boosted yield in the lower field. | fertiliser+yield
Mulch kept the weeds down all season. | mulch-weeds
Yield suffered badly because of the drought. | drought-yield
Drought cut the yield, but irrigation raised the yield again. | drought-yield irrigation+yield
Aphids declined once ladybirds were released. | ladybirds-aphids
Ladybirds did not get rid of the aphids. |
Spread fertiliser and mulch on Tuesday. |
Too much irrigation encourages weeds. | irrigation+weeds
We are not sure whether mulch improves yield. |
Weeds were not suppressed by the mulch. |
The discount lifted sales by 12% and reduced churn. | discount+sales discount-churn
Sales were up after the discount. | discount+sales
The discount had little impact on sales. |
The outage triggered a wave of complaints. | outage+complaints
Complaints doubled during the outage. | outage+complaints
Complaints about the chatbot have fallen. |
The chatbot has shortened waiting time for most callers. | chatbot-waiting_time
Long waiting time drives churn. | waiting_time+churn
Churn rose and sales fell. |
A discount would probably increase sales. |
Enabling caching halved latency. | caching-latency
Latency was not improved by caching. |
The patch fixed the crashes. | patch-crashes
The patch resulted in more crashes. | patch+crashes
Crashes were eliminated by last week's patch. | patch-crashes
No crashes since the patch. | patch-crashes
The patch, which increased latency, has been withdrawn. | patch+latency
Caching neither raised nor lowered latency. |
Deploy the patch to stop the crashes. |
The heater prevents condensation in the kiosk. | heater-condensation
Condensation still forms although the heater is on. |
Turning off the heater increased condensation. | heater-condensation
Gritting the yard reduced falls last winter. | gritting-falls
The new tyres gave a 4% reduction in fuel use. | tyres-fuel_use
Fuel use is higher with the new tyres. | tyres+fuel_use
Overloading accelerates wear and increases fuel use. | overloading+wear overloading+fuel_use
Wear was caused by overloading, not by the tyres. | overloading+wear
Checked the tyres for wear; no overloading seen. |
Flushing failed to remove the sediment. |
Sediment was greatly reduced after flushing. | flushing-sediment
"""


def main() -> None:
    notes = {
        text.strip(): facts.split()
        for text, facts in (n.split("|") for n in NOTES.strip().splitlines())
    }
    with semdb.connect({"notes": pa.table({"note": list(notes)})}) as db:
        entities = [name.strip() for name in ENTITIES.split(",")]
        found = db.extract("notes", "note", lesson()["examples"], entities=entities).df()
    signs = found["relation"].map({"increase": "+", "decrease": "-"})
    facts = (found["head"] + signs + found["tail"]).str.replace(" ", "_")
    right = np.array([fact in notes[n] for fact, n in zip(facts, found["sentence"], strict=True)])
    figures = score(right, sum(map(len, notes.values())), found["confidence"].to_numpy())
    print(found[~right][["head", "relation", "tail", "confidence", "sentence"]].to_string())
    print(json.dumps({name: round(float(x), 3) for name, x in figures.items()}))


if __name__ == "__main__":
    main()
