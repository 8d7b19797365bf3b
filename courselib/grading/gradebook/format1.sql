-- Format 1: what the course adds to nbgrader's tables. `submission` is the id of a submitted_notebook.

CREATE TABLE courselib_format (version INTEGER NOT NULL);

-- Every state of an assignment's source that has been used, as JSON.
CREATE TABLE courselib_edition (
    key TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    assignment TEXT NOT NULL
);

-- The latest result of each submission, and all that decided it.
CREATE TABLE courselib_result (
    submission TEXT PRIMARY KEY,
    files TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    limits TEXT NOT NULL,
    confined INTEGER NOT NULL,
    result TEXT NOT NULL
);

-- Hashes of the answer as it stands and as it stood when a person last marked it.
CREATE TABLE courselib_answer (
    submission TEXT NOT NULL,
    cell TEXT NOT NULL,
    current TEXT NOT NULL,
    marked TEXT,
    PRIMARY KEY (submission, cell)
);

-- Grades and comments on cells that have left the assignment. They return if the cells do.
CREATE TABLE courselib_retired (
    submission TEXT NOT NULL,
    cell TEXT NOT NULL,
    auto_score REAL,
    manual_score REAL,
    extra_credit REAL,
    needs_manual_grade INTEGER,
    manual_comment TEXT,
    PRIMARY KEY (submission, cell)
);

CREATE TABLE courselib_log (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    assignment TEXT NOT NULL,
    student TEXT NOT NULL,
    what TEXT NOT NULL,
    old REAL,
    new REAL,
    cause TEXT NOT NULL,
    unseen INTEGER NOT NULL DEFAULT 0  -- until `course grade` has listed it
);

-- A trigger, so that a mark is logged when it is made, whatever program makes it.
CREATE TRIGGER courselib_log_marks AFTER UPDATE OF manual_score, extra_credit ON grade
BEGIN
    INSERT INTO courselib_log (assignment, student, what, old, new, cause)
    SELECT a.name, s.student_id, change.what || c.name, change.was, change.now, 'entered by a marker'
    FROM (
        SELECT 'mark for ' AS what, OLD.manual_score AS was, NEW.manual_score AS now
        UNION ALL SELECT 'extra credit for ', OLD.extra_credit, NEW.extra_credit
    ) AS change
    JOIN submitted_notebook n ON n.id = NEW.notebook_id
    JOIN submitted_assignment s ON s.id = n.assignment_id
    JOIN assignment a ON a.id = s.assignment_id
    JOIN base_cell c ON c.id = NEW.cell_id
    WHERE change.was IS NOT change.now;
END;

-- Without these, finding one student's grades reads everybody's, in formgrader too.
CREATE INDEX courselib_grade_by_notebook ON grade (notebook_id);
CREATE INDEX courselib_comment_by_notebook ON comment (notebook_id);
CREATE INDEX courselib_notebook_by_submission ON submitted_notebook (assignment_id);
