"""The Analysis view: a study or a table, its statistics, and the model beside it."""
