import assert from "node:assert/strict";
import { test } from "node:test";

import { readDate } from "../static/js/dates.js";

const TODAY = "2026-12-30";

test("a date is read in the ways that people type it", () => {
  const forms = ["2027-01-01", "2027/1/1", "2027.1.1", "20270101", "２０２７年１月１日", "1月1号", "后天"];
  for (const typed of forms) assert.equal(readDate(typed, TODAY), "2027-01-01", typed);
  assert.equal(readDate("12月30日", TODAY), TODAY);
});

test("a day that does not exist, or that could be another, is no date", () => {
  for (const typed of ["2027-02-29", "2027-13-01", "2027-01-00", "1/2/27", "1/2", ""]) {
    assert.equal(readDate(typed, TODAY), undefined, typed);
  }
});
