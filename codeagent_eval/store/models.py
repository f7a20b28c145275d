"""Defines the tables. No model is bound to a database, so the demo's library and the user's can be open together."""

from enum import IntEnum

from peewee import AutoField, BlobField, BooleanField, CompositeKey, FloatField, IntegerField, Model, TextField


class Presence(IntEnum):
    """Says whether a session's log was found by the last scan, and if not, why."""

    PRESENT = 0
    MISSING = 1
    """The agent removed the file. What was imported stays listed."""
    DELETED = 2
    """The user deleted it from the agent's database. It is found only by its id."""
    EXCLUDED = 3
    """Its source is no longer in use."""


class EvaluationRow(Model):
    id = TextField(primary_key=True)
    session_id = TextField()
    timestamp = IntegerField()
    score = IntegerField()
    grade = TextField()
    data = TextField()
    wordings = TextField()
    """These are kept apart from `data`, which is the public JSON."""

    class Meta:
        table_name = "evaluations"


class DeletedEvaluationRow(Model):
    """Keeps a deleted result from coming back through its copy in Code Agent's database."""

    id = TextField(primary_key=True)

    class Meta:
        table_name = "deleted_evaluations"


class CollectionRow(Model):
    """Names a set of sources whose sessions are listed, and whose tokens are counted, together."""

    id = AutoField()
    name = TextField()
    used_at = IntegerField()
    settled = BooleanField()

    class Meta:
        table_name = "collections"


class SessionRow(Model):
    """Holds one copy of a session. `summary` is null for a file with no conversation."""

    id = AutoField()
    collection = IntegerField()
    agent = TextField()
    path = TextField()
    key = TextField()
    stamp = TextField()
    presence = IntegerField()
    session_id = TextField(null=True)
    tokens = IntegerField(null=True)
    fullness = IntegerField(null=True)
    entry = TextField()
    summary = TextField(null=True)
    problem = TextField(null=True)
    warnings = TextField(null=True)
    """Both are phrases as JSON, so that the index serves every language."""
    offered_title = TextField(null=True)
    inherited = TextField()
    """This is a JSON list of the requests in `usage` that another session paid for."""
    preview = TextField(null=True)
    last_step_id = TextField(null=True)
    due_at = IntegerField(null=True)
    """At this time its grade goes stale, even if its file does not change."""
    unchecked = BooleanField()
    """This is set until the syntax of its written files has been checked."""
    source = TextField(null=True)
    """This names the source that it was found in. Rows of format 1 have none until the next scan."""
    uncopied = BooleanField()
    """This is set if its log has changed since its transcript was last copied."""
    unredacted = BooleanField()
    """This is set while what is stored about it may still hold secrets from its log."""

    class Meta:
        table_name = "sessions"


class PlaceRow(Model):
    """Holds a session's folder, what ties that to a repository, and the project that it was put in."""

    session = IntegerField(primary_key=True)
    collection = IntegerField()
    folder = TextField()
    hints = TextField()
    disk = TextField(null=True)
    """Both are JSON. This one is null until the disk has been looked at."""
    repository = TextField(null=True)
    name = TextField(null=True)
    ungrouped = BooleanField()
    """This is set while `repository` and `name` may be out of date."""

    class Meta:
        table_name = "places"


class SessionFactsRow(Model):
    """Repeats the few fields of a session's row and summary that the Overview filters by. Triggers keep it in step."""

    session = IntegerField(primary_key=True)
    collection = IntegerField()
    agent = TextField()
    is_counted = BooleanField()
    """This is false if the session was deleted, or its source is no longer in use."""
    is_subagent = BooleanField()
    copy_of = TextField(null=True)
    started_at = IntegerField(null=True)
    ended_at = IntegerField(null=True)
    open_at = IntegerField(null=True)
    """This is the time of its last activity, if it is in the middle of a turn or waits for the person."""
    fate = TextField(null=True)
    lacks_tokens = BooleanField()

    class Meta:
        table_name = "session_facts"


class RequestRecordsRow(Model):
    session = IntegerField(primary_key=True)
    data = TextField()
    """This is a JSON list of `RequestRecord`s."""

    class Meta:
        table_name = "request_records"


class RequestSumsRow(Model):
    """Holds the `RequestSums` of one model in one session."""

    session = IntegerField()
    model = TextField()
    """This is empty if the log names none."""
    is_main = BooleanField()
    """One line of each session has this set, and the session's fate is credited to its model."""
    first_at = IntegerField(null=True)
    last_at = IntegerField(null=True)
    """At these times the session's first and last requests began, whatever their model."""
    costliest_rework = FloatField(null=True)
    """The main line holds the highest cost of putting one of the session's requests right."""
    requests = IntegerField()
    first_tries = IntegerField()
    worked = IntegerField()
    rework_requests = IntegerField()
    rework_usd = FloatField()
    rework_squares = FloatField()
    rework_estimates = IntegerField()
    rework_unpriced = IntegerField()
    rework_ms = IntegerField()
    accepted = IntegerField()
    attempts_usd = FloatField()
    attempts_estimates = IntegerField()
    attempts_unpriced = IntegerField()

    class Meta:
        table_name = "request_sums"
        primary_key = CompositeKey("session", "model")


class UsageRow(Model):
    session = IntegerField()
    request = TextField()
    model = TextField(null=True)
    provider = TextField(null=True)
    timestamp = IntegerField(null=True)
    input = IntegerField()
    output = IntegerField()
    cache_read = IntegerField()
    cache_write = IntegerField()
    cache_write_1h = IntegerField()
    companion = TextField(null=True)
    is_aside = BooleanField()
    tier = TextField(null=True)
    region = TextField(null=True)
    searches = IntegerField()
    logged_cost = FloatField(null=True)

    class Meta:
        table_name = "usage"
        primary_key = CompositeKey("session", "request")


class SpendRow(Model):
    """Sums the requests in `usage` that a session itself paid for, with their cost."""

    session = IntegerField()
    start = IntegerField(null=True)
    model = TextField(null=True)
    requests = IntegerField()
    input = IntegerField()
    output = IntegerField()
    cache_read = IntegerField()
    cache_write = IntegerField()
    cost = FloatField(null=True)
    saved = FloatField()
    """This is what caching saved, less what it cost."""
    dearest = FloatField()
    """This is the highest cost of one step's request."""
    is_estimate = BooleanField()

    class Meta:
        table_name = "spend"
        primary_key = False


class ActivityRow(Model):
    """See `store/activity.py`."""

    session = IntegerField(primary_key=True)
    names = TextField()
    plan_limits = TextField(null=True)
    errors = BlobField()
    turns = BlobField()
    calls = BlobField()
    replies = BlobField()
    notes = TextField()

    class Meta:
        table_name = "activity"


class ShippingRow(Model):
    """Holds what a repository says of a session. `shipping.Basis` explains the columns that tell when it is stale."""

    session_id = TextField(primary_key=True)
    log_stamp = TextField()
    git_dir = TextField()
    repository_stamp = TextField()
    fate = TextField()
    last_event_at = IntegerField()
    due_at = IntegerField(null=True)
    evidence = TextField()
    """This repeats the small part of `data` that grading reads. Both are JSON."""
    data = TextField()

    class Meta:
        table_name = "shipping"


class RepositoryStateRow(Model):
    """Holds a repository's branches as they were, so that only the sessions that it has since affected are matched."""

    git_dir = TextField()
    stamp = TextField()
    branches = TextField()

    class Meta:
        table_name = "repository_states"
        primary_key = CompositeKey("git_dir", "stamp")


class ChangedFileRow(Model):
    session_id = TextField()
    path = TextField()
    in_repository = TextField()

    class Meta:
        table_name = "changed_files"
        primary_key = False


class SessionCommitRow(Model):
    session_id = TextField()
    hash = TextField()

    class Meta:
        table_name = "session_commits"
        primary_key = CompositeKey("session_id", "hash")


class SightingsRow(Model):
    """Holds a session's `SessionSightings` as JSON. A row that is replaced gets a new `id`, and none is reused."""

    id = AutoField()
    session_id = TextField()
    stamp = TextField()
    data = TextField()

    class Meta:
        table_name = "sightings"


class TranscriptRow(Model):
    """`data` is a `Session` as Zstandard-compressed JSON."""

    session_id = TextField(primary_key=True)
    weight = IntegerField()
    data = BlobField()
    unredacted = BooleanField()

    class Meta:
        table_name = "transcripts"


class ErasureRow(Model):
    """Notes that deleted text may still be in the files. If it has a `session_id`, that session must leave search."""

    id = AutoField()
    session_id = TextField(null=True)

    class Meta:
        table_name = "erasures"


class ForgottenRow(Model):
    session_id = TextField(primary_key=True)

    class Meta:
        table_name = "forgotten"


class DismissalRow(Model):
    session_id = TextField()
    finding_id = TextField()

    class Meta:
        table_name = "dismissals"
        primary_key = CompositeKey("session_id", "finding_id")


class CorrectionRow(Model):
    """Holds the reaction or verdict that the user gave the request whose prompt is this step."""

    session_id = TextField()
    step_id = TextField()
    reaction = TextField(null=True)
    verdict = TextField(null=True)

    class Meta:
        table_name = "corrections"
        primary_key = CompositeKey("session_id", "step_id")


class MarkRow(Model):
    session_id = TextField(primary_key=True)
    verdict = TextField()
    note = TextField()

    class Meta:
        table_name = "marks"


class ReviewRow(Model):
    """Holds the session's last step, and its outcome's status, as they were when the user reviewed it."""

    session_id = TextField(primary_key=True)
    step_id = TextField(null=True)
    status = TextField(null=True)

    class Meta:
        table_name = "reviews"


class HostEvaluationRow(Model):
    """Holds a copy of a result that Code Agent stored, since its latest version drops their table at every start."""

    session = IntegerField()
    id = TextField()
    data = TextField()

    class Meta:
        table_name = "host_evaluations"
        primary_key = CompositeKey("session", "id")


class TitleLinkRow(Model):
    """Links titles across files. A row with a title offers it to the session that has a row with the same anchor."""

    id = AutoField()
    session = IntegerField()
    anchor = TextField()
    title = TextField(null=True)

    class Meta:
        table_name = "title_links"


class ModelCallRow(Model):
    """Records a call that we made to a model. Until it is answered, `cost` is its estimate."""

    id = AutoField()
    timestamp = IntegerField()
    model = TextField()
    input = IntegerField(null=True)
    output = IntegerField(null=True)
    cost = FloatField(null=True)
    account = TextField(null=True)
    """This is the Lab run that it was made for."""
    is_estimate = BooleanField(default=False)
    """This is set if the model had no listed price."""

    class Meta:
        table_name = "model_calls"


class AnswerRow(Model):
    key = TextField(primary_key=True)
    session_ids = TextField()
    """This is a JSON list of the sessions that the answer is about."""
    timestamp = IntegerField()
    text = TextField()
    position = IntegerField()

    class Meta:
        table_name = "answers"


class SessionEventRow(Model):
    """Records one of our own events, such as a call to a judge. `data` is JSON, and holds no session's text."""

    id = AutoField()
    timestamp = IntegerField()
    session_id = TextField(null=True)
    trace_id = TextField(null=True)
    level = TextField()
    kind = TextField()
    duration_ms = IntegerField(null=True)
    data = TextField()

    class Meta:
        table_name = "session_events"


class AlertRow(Model):
    """`data` is null for one that was passed over, or whose session was forgotten. The key keeps it from firing."""

    key = TextField(primary_key=True)
    timestamp = IntegerField()
    session_id = TextField(null=True)
    data = TextField(null=True)

    class Meta:
        table_name = "alerts"


class AlertWatchRow(Model):
    """The one row says how far the alerts have looked."""

    id = IntegerField(primary_key=True)
    data = TextField()

    class Meta:
        table_name = "alert_watch"


class AppliedLessonRow(Model):
    lesson_id = TextField(primary_key=True)
    data = TextField()

    class Meta:
        table_name = "applied_lessons"


class DismissedLessonRow(Model):
    lesson_id = TextField(primary_key=True)

    class Meta:
        table_name = "dismissed_lessons"


class MarkedDateRow(Model):
    """`project` is null for a date that concerns all projects."""

    id = AutoField()
    at = IntegerField()
    note = TextField()
    project = TextField(null=True)

    class Meta:
        table_name = "marked_dates"


class ApprovedHostRow(Model):
    host = TextField(primary_key=True)

    class Meta:
        table_name = "approved_hosts"


class QuirksRow(Model):
    """The `address` is a hash, because a base URL can hold a secret."""

    model = TextField()
    address = TextField()
    timestamp = IntegerField()
    data = TextField()

    class Meta:
        table_name = "model_quirks"
        primary_key = CompositeKey("model", "address")


class JobRow(Model):
    """Holds one job of a queue. It is finished once it has an `outcome` or an `error`."""

    id = AutoField()
    queue = TextField()
    subject = TextField()
    payload = TextField()
    holder = TextField(null=True)
    held_until = IntegerField()
    starts = IntegerField()
    """This counts how often it was taken and not given back."""
    outcome = TextField(null=True)
    error = TextField(null=True)

    class Meta:
        table_name = "jobs"
