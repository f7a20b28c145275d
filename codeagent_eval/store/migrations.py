"""Defines the library's schema. Never edit a released step: add a new one. `user_version` counts those applied."""

APPLICATION_ID = int.from_bytes(b"CAEv")
"""Libraries from before the first release have none, and counted steps of their own."""

_SESSION = "session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE"
_RUN = "run TEXT NOT NULL REFERENCES lab_runs ON DELETE CASCADE"

_VERSION_1 = (
    # The index. `Store.set_settling_indexes` adds two more indexes, which a bulk import does without.
    """CREATE TABLE collections (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, used_at INTEGER NOT NULL,
        settled INTEGER NOT NULL)""",
    """CREATE TABLE sessions (
        id INTEGER PRIMARY KEY, collection INTEGER NOT NULL REFERENCES collections ON DELETE CASCADE,
        agent TEXT NOT NULL, path TEXT NOT NULL, key TEXT NOT NULL, stamp TEXT NOT NULL, presence INTEGER NOT NULL,
        session_id TEXT, tokens INTEGER, fullness INTEGER, last_step_id TEXT, due_at INTEGER,
        unchecked INTEGER NOT NULL DEFAULT 0, entry TEXT NOT NULL, summary TEXT, problem TEXT, warnings TEXT,
        offered_title TEXT, inherited TEXT NOT NULL DEFAULT '[]', preview TEXT, UNIQUE (collection, path, key))""",
    "CREATE INDEX sessions_by_id ON sessions (session_id, collection)",
    "CREATE INDEX sessions_due ON sessions (due_at) WHERE due_at IS NOT NULL",
    "CREATE INDEX sessions_unchecked ON sessions (unchecked) WHERE unchecked",
    f"""CREATE TABLE usage (
        {_SESSION}, request TEXT NOT NULL,
        model TEXT, provider TEXT, timestamp INTEGER, input INTEGER NOT NULL, output INTEGER NOT NULL,
        cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, cache_write_1h INTEGER NOT NULL,
        companion TEXT, is_aside INTEGER NOT NULL, PRIMARY KEY (session, request)) WITHOUT ROWID""",
    f"""CREATE TABLE spend (
        {_SESSION}, start INTEGER, model TEXT,
        requests INTEGER NOT NULL, input INTEGER NOT NULL, output INTEGER NOT NULL, cache_read INTEGER NOT NULL,
        cache_write INTEGER NOT NULL, cost REAL, saved REAL NOT NULL, dearest REAL NOT NULL)""",
    "CREATE INDEX spend_by_session ON spend (session)",
    """CREATE TABLE activity (
        session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, names TEXT NOT NULL, plan_limits TEXT,
        errors BLOB NOT NULL, turns BLOB NOT NULL, calls BLOB NOT NULL, replies BLOB NOT NULL, notes TEXT NOT NULL)""",
    f"CREATE TABLE title_links (id INTEGER PRIMARY KEY, {_SESSION}, anchor TEXT NOT NULL, title TEXT)",
    "CREATE INDEX title_links_by_session ON title_links (session)",
    "CREATE TABLE transcripts (session_id TEXT PRIMARY KEY, weight INTEGER NOT NULL, data BLOB NOT NULL)",
    # Results.
    """CREATE TABLE evaluations (
        id TEXT PRIMARY KEY, session_id TEXT NOT NULL, timestamp INTEGER NOT NULL, score INTEGER NOT NULL,
        grade TEXT NOT NULL, data TEXT NOT NULL, wordings TEXT NOT NULL DEFAULT '[]')""",
    "CREATE INDEX evaluations_by_session ON evaluations (session_id, timestamp)",
    f"CREATE TABLE host_evaluations ({_SESSION}, id TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session, id))",
    "CREATE TABLE deleted_evaluations (id TEXT PRIMARY KEY)",
    # What the user says of sessions.
    """CREATE TABLE dismissals (
        session_id TEXT NOT NULL, finding_id TEXT NOT NULL, PRIMARY KEY (session_id, finding_id)) WITHOUT ROWID""",
    """CREATE TABLE marks (
        session_id TEXT PRIMARY KEY, verdict TEXT NOT NULL CHECK (verdict IN ('worked', 'failed')),
        note TEXT NOT NULL)""",
    "CREATE TABLE reviews (session_id TEXT PRIMARY KEY, step_id TEXT, status TEXT)",
    "CREATE TABLE forgotten (session_id TEXT PRIMARY KEY)",
    # Our own use of models.
    """CREATE TABLE model_calls (
        id INTEGER PRIMARY KEY, timestamp INTEGER NOT NULL, model TEXT NOT NULL, input INTEGER, output INTEGER,
        cost REAL, account TEXT)""",
    "CREATE INDEX model_calls_by_time ON model_calls (timestamp)",
    "CREATE INDEX model_calls_by_account ON model_calls (account) WHERE account IS NOT NULL",
    """CREATE TABLE answers (
        key TEXT PRIMARY KEY, session_ids TEXT NOT NULL, timestamp INTEGER NOT NULL, text TEXT NOT NULL,
        position INTEGER NOT NULL)""",
    "CREATE INDEX answers_by_time ON answers (timestamp)",
    "CREATE TABLE approved_hosts (host TEXT PRIMARY KEY)",
    """CREATE TABLE session_events (
        id INTEGER PRIMARY KEY, timestamp INTEGER NOT NULL, session_id TEXT, trace_id TEXT, level TEXT NOT NULL,
        kind TEXT NOT NULL, duration_ms INTEGER, data TEXT NOT NULL)""",
    "CREATE INDEX session_events_by_time ON session_events (timestamp)",
    "CREATE INDEX session_events_by_session ON session_events (session_id)",
    # Queues and alerts.
    """CREATE TABLE jobs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, queue TEXT NOT NULL, subject TEXT NOT NULL, payload TEXT NOT NULL,
        holder TEXT, held_until INTEGER NOT NULL DEFAULT 0, starts INTEGER NOT NULL DEFAULT 0, outcome TEXT,
        error TEXT, UNIQUE (queue, subject))""",
    "CREATE INDEX jobs_open ON jobs (queue, id) WHERE outcome IS NULL AND error IS NULL",
    "CREATE INDEX jobs_held ON jobs (holder) WHERE holder IS NOT NULL",
    "CREATE TABLE alerts (key TEXT PRIMARY KEY, timestamp INTEGER NOT NULL, session_id TEXT, data TEXT)",
    "CREATE TABLE alert_watch (id INTEGER PRIMARY KEY CHECK (id = 1), data TEXT NOT NULL)",
    # The Lab.
    "CREATE TABLE lab_runs (id TEXT PRIMARY KEY, created_at INTEGER NOT NULL, data TEXT NOT NULL)",
    f"""CREATE TABLE lab_tasks (
        {_RUN}, position INTEGER NOT NULL,
        heading TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (run, position))""",
    f"""CREATE TABLE lab_trials (
        {_RUN}, number INTEGER NOT NULL, status TEXT NOT NULL,
        data TEXT NOT NULL, replies TEXT NOT NULL DEFAULT '[]', detail TEXT NOT NULL, PRIMARY KEY (run, number))""",
    "CREATE INDEX lab_trials_by_status ON lab_trials (run, status)",
    "CREATE TABLE lab_evaluators (name TEXT PRIMARY KEY, data TEXT NOT NULL)",
)

_COPY_FACTS = """BEGIN
    DELETE FROM session_facts WHERE session = new.id;
    INSERT INTO session_facts
    SELECT new.id, new.collection, new.agent,
        new.presence < 2 AND json_extract(summary, '$.listing') IS NOT 'deleted',
        json_extract(summary, '$.listing') IS 'subagent', json_extract(summary, '$.copyOf'),
        json_extract(summary, '$.startedAt'), json_extract(summary, '$.endedAt'),
        iif(json_extract(summary, '$.midTurn') OR json_extract(summary, '$.waitingFor') IS NOT NULL,
            json_extract(summary, '$.updatedAt'), NULL),
        json_extract(summary, '$.fate'), json_extract(summary, '$.lacksTokens') IS 1
    FROM (SELECT iif(json_valid(new.summary), new.summary, '{}') AS summary) WHERE new.summary IS NOT NULL;
END"""

_VERSION_2 = (
    # What outlives a log.
    "ALTER TABLE sessions ADD COLUMN source TEXT",
    "ALTER TABLE sessions ADD COLUMN uncopied INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE sessions ADD COLUMN unredacted INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE transcripts ADD COLUMN unredacted INTEGER NOT NULL DEFAULT 1",
    "CREATE INDEX sessions_uncopied ON sessions (collection, presence, session_id) WHERE uncopied",
    "CREATE INDEX sessions_unredacted ON sessions (session_id, collection, presence, problem) WHERE unredacted",
    "CREATE INDEX transcripts_unredacted ON transcripts (session_id) WHERE unredacted",
    "CREATE TABLE erasures (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT)",
    # Version 1 could leave the text of a forgotten session in the files.
    "INSERT INTO erasures (session_id) SELECT session_id FROM forgotten",
    # A stored phrase's English is the key of its translation, so it changes along with the message.
    "UPDATE alerts SET data = replace(data, ' minutes. Commonest: ', ' minutes. Most common: ')",
    # What decides a request's price beside its tokens, and which costs are estimates.
    "ALTER TABLE usage ADD COLUMN tier TEXT",
    "ALTER TABLE usage ADD COLUMN region TEXT",
    "ALTER TABLE usage ADD COLUMN searches INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE usage ADD COLUMN logged_cost REAL",
    "ALTER TABLE spend ADD COLUMN is_estimate INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE model_calls ADD COLUMN is_estimate INTEGER NOT NULL DEFAULT 0",
    # The user's corrections of reactions and verdicts.
    """CREATE TABLE corrections (
        session_id TEXT NOT NULL, step_id TEXT NOT NULL, reaction TEXT, verdict TEXT,
        PRIMARY KEY (session_id, step_id)) WITHOUT ROWID""",
    # The repository that each session's folder belongs to.
    """CREATE TABLE places (
        session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, collection INTEGER NOT NULL,
        folder TEXT NOT NULL, hints TEXT NOT NULL DEFAULT '{}', disk TEXT, repository TEXT, name TEXT,
        ungrouped INTEGER NOT NULL DEFAULT 1)""",
    """INSERT INTO places (session, collection, folder)
        SELECT id, collection, iif(json_valid(summary), json_extract(summary, '$.project'), NULL) AS folder
        FROM sessions WHERE length(folder) BETWEEN 1 AND 4096""",
    # What the repositories say of each session's work.
    """CREATE TABLE shipping (
        session_id TEXT PRIMARY KEY, log_stamp TEXT NOT NULL, git_dir TEXT NOT NULL, repository_stamp TEXT NOT NULL,
        fate TEXT NOT NULL, last_event_at INTEGER NOT NULL, due_at INTEGER, evidence TEXT NOT NULL,
        data TEXT NOT NULL)""",
    """CREATE TABLE repository_states (
        git_dir TEXT NOT NULL, stamp TEXT NOT NULL, branches TEXT NOT NULL, PRIMARY KEY (git_dir, stamp))""",
    "CREATE TABLE changed_files (session_id TEXT NOT NULL, path TEXT NOT NULL, in_repository TEXT NOT NULL)",
    "CREATE INDEX changed_files_by_session ON changed_files (session_id)",
    """CREATE TABLE session_commits (
        session_id TEXT NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (session_id, hash)) WITHOUT ROWID""",
    "CREATE INDEX session_commits_by_hash ON session_commits (hash)",
    # What each model has shown that it needs or refuses.
    """CREATE TABLE model_quirks (
        model TEXT NOT NULL, address TEXT NOT NULL, timestamp INTEGER NOT NULL, data TEXT NOT NULL,
        PRIMARY KEY (model, address)) WITHOUT ROWID""",
    # The mistakes in each session, from which lessons are mined.
    """CREATE TABLE sightings (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL,
        data TEXT NOT NULL)""",
    # What the user has done about lessons, and the dates that they have marked.
    "CREATE TABLE applied_lessons (lesson_id TEXT PRIMARY KEY, data TEXT NOT NULL)",
    "CREATE TABLE dismissed_lessons (lesson_id TEXT PRIMARY KEY)",
    """CREATE TABLE marked_dates (
        id INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL, note TEXT NOT NULL, project TEXT)""",
    # What the Overview sums. The tables are narrow, so that it never has to read the summaries.
    """CREATE TABLE session_facts (
        session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, collection INTEGER NOT NULL,
        agent TEXT NOT NULL, is_counted INTEGER NOT NULL, is_subagent INTEGER NOT NULL, copy_of TEXT,
        started_at INTEGER, ended_at INTEGER, open_at INTEGER, fate TEXT, lacks_tokens INTEGER NOT NULL)""",
    f"CREATE TRIGGER facts_on_insert AFTER INSERT ON sessions {_COPY_FACTS}",
    f"CREATE TRIGGER facts_on_update AFTER UPDATE OF summary, presence, agent ON sessions {_COPY_FACTS}",
    "UPDATE sessions SET presence = presence",
    """CREATE TABLE request_records (
        session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, data TEXT NOT NULL)""",
    f"""CREATE TABLE request_sums (
        {_SESSION}, model TEXT NOT NULL,
        is_main INTEGER NOT NULL, first_at INTEGER, last_at INTEGER, costliest_rework REAL,
        requests INTEGER NOT NULL, first_tries INTEGER NOT NULL, worked INTEGER NOT NULL,
        rework_requests INTEGER NOT NULL, rework_usd REAL NOT NULL, rework_squares REAL NOT NULL,
        rework_estimates INTEGER NOT NULL, rework_unpriced INTEGER NOT NULL, rework_ms INTEGER NOT NULL,
        accepted INTEGER NOT NULL, attempts_usd REAL NOT NULL, attempts_estimates INTEGER NOT NULL,
        attempts_unpriced INTEGER NOT NULL, PRIMARY KEY (session, model)) WITHOUT ROWID""",
)

MIGRATIONS: list[tuple[str, ...]] = [_VERSION_1, _VERSION_2]
