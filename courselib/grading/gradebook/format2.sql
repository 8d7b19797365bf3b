-- From format 1 to format 2. As there, `submission` is the id of a submitted_notebook.

-- A result spans all the notebooks of an assignment.
UPDATE courselib_result SET submission = coalesce(
    (SELECT assignment_id FROM submitted_notebook WHERE id = submission), submission
);
ALTER TABLE courselib_result RENAME COLUMN submission TO submitted_assignment;

ALTER TABLE courselib_log ADD COLUMN marker TEXT NOT NULL DEFAULT '';

-- Each question's rubric as the markers now have it, as JSON.
CREATE TABLE courselib_rubric (
    assignment TEXT NOT NULL,
    notebook TEXT NOT NULL,
    cell TEXT NOT NULL,
    rubric TEXT NOT NULL,
    PRIMARY KEY (assignment, notebook, cell)
);

-- How a mark came about. The mark itself is the manual_score of nbgrader's grade.
CREATE TABLE courselib_mark (
    submission TEXT NOT NULL,
    cell TEXT NOT NULL,
    items TEXT NOT NULL DEFAULT '[]',  -- the ids of the rubric's items that apply
    adjustment REAL,
    reason TEXT NOT NULL DEFAULT '',  -- for overriding a test, where nbgrader has no comment
    marker TEXT NOT NULL DEFAULT '',
    share TEXT NOT NULL DEFAULT '',  -- the marker who is to mark it
    PRIMARY KEY (submission, cell)
);

-- A mark that formgrader changes is no longer that marker's. The marking page then names its own.
CREATE TRIGGER courselib_forget_marker AFTER UPDATE OF manual_score ON grade
WHEN OLD.manual_score IS NOT NEW.manual_score
BEGIN
    UPDATE courselib_mark SET marker = '' WHERE submission = NEW.notebook_id
    AND cell = (SELECT name FROM base_cell WHERE id = NEW.cell_id);
END;

CREATE TABLE courselib_excusal (
    assignment TEXT NOT NULL,
    student TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (assignment, student)
);
