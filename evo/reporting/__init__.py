"""The report on a run: `survey` measures, `diagnosis` and `figures` read the survey, and `page` lays them out."""
