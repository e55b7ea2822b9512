"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "resolutions",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("repository", sa.String, nullable=False),
        sa.Column("change", sa.String, nullable=False),
        sa.Column("head", sa.String, nullable=False),
        sa.Column("inputs", sa.String, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("started", sa.DateTime(timezone=True), nullable=False),
        sa.Column("verdict", sa.String),
        sa.Column("satisfied", sa.Boolean, nullable=False),
        sa.Column("attempted", sa.Boolean),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("plan", sa.Text, nullable=False),
        sa.Column("fix", sa.Text),
        sa.Column("conclusion", sa.Text),
        sa.Index("resolutions_by_repository", "repository", "started", "state", "verdict", "change"),
        sa.Index("resolutions_by_change", "change", "repository", "started"),
        sa.Index("resolutions_by_time", "started"),
        sa.Index("resolutions_by_state", "state", "started", "repository", "verdict", "change"),
        sa.Index("resolutions_by_verdict", "verdict", "started", "repository", "state", "change"),
    )
    op.create_table(
        "logs",
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("zlib", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "evidence",
        sa.Column("resolution", sa.String, sa.ForeignKey("resolutions.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("id", sa.String, nullable=False, index=True),
        sa.Column("repository", sa.String, nullable=False),
        sa.Column("check_name", sa.String, nullable=False),
        sa.Column("side", sa.String, nullable=False),
        sa.Column("required", sa.Boolean, nullable=False),
        sa.Column("retry", sa.String),
        sa.Column("reused", sa.Boolean, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("inputs", sa.String, nullable=False, index=True),
        sa.Column("outcome", sa.String, nullable=False),
        sa.Column("log", sa.String, sa.ForeignKey("logs.digest"), nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Index("evidence_by_check", "repository", "check_name", "side", "reused", "at"),
    )
    op.create_table(
        "entries",
        sa.Column("resolution", sa.String, sa.ForeignKey("resolutions.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("id", sa.String, nullable=False, index=True),
        sa.Column("kind", sa.String, nullable=False, index=True),
        sa.Column("by_agent", sa.Boolean, nullable=False),
        sa.Column("log", sa.String, sa.ForeignKey("logs.digest"), nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "flakes",
        sa.Column("repository", sa.String, primary_key=True),
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("seen_in", sa.String, primary_key=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("signature", sa.String, nullable=False),
        sa.Column("failed", sa.Integer, nullable=False),
        sa.Column("runs", sa.Integer, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Index("flakes_by_signature", "repository", "key", "signature", "at", "failed", "runs"),
    )
    op.create_table(
        "candidates",
        sa.Column("repository", sa.String, primary_key=True),
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("author", sa.String, nullable=False),
        sa.Column("verified_by", sa.String),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "incidents",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("repository", sa.String, nullable=False, index=True),
        sa.Column("key", sa.String, nullable=False, index=True),
        sa.Column("is_open", sa.Boolean, nullable=False),
        sa.Column("last_seen", sa.DateTime(timezone=True), nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Index("incidents_in_order", "is_open", "last_seen", "id"),
    )
    op.create_table(
        "attention",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("repository", sa.String, nullable=False),
        sa.Column("change", sa.String, primary_key=True),
        sa.Column("trigger", sa.String, nullable=False),
        sa.Column("resolution", sa.String, sa.ForeignKey("resolutions.id"), nullable=False),
        sa.Column("asked", sa.DateTime(timezone=True), nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Index("attention_in_order", "asked", "id", "change", "repository"),
        sa.Index("attention_by_change", "repository", "change"),
    )
    op.create_table(
        "answers",
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("repository", sa.String, nullable=False, index=True),
        sa.Column("item", sa.String, nullable=False),
        sa.Column("expires", sa.DateTime(timezone=True)),
        sa.Column("body", sa.Text, nullable=False),
        sa.Index("answers_by_item", "item", "repository", "position", "expires"),
    )
    op.create_table(
        "deliveries",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("repository", sa.String, nullable=False),
        sa.Column("event", sa.String, nullable=False),
        sa.Column("received", sa.DateTime(timezone=True), nullable=False, index=True),
    )
    op.create_table(
        "tasks",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("repository", sa.String, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("due", sa.DateTime(timezone=True), index=True),
        sa.Column("turn", sa.String, index=True),
        sa.Column("worker", sa.String),
        sa.Column("moves", sa.Integer, nullable=False),
        sa.Column("afresh", sa.Boolean, nullable=False),
        sa.Column("notes", sa.Text, nullable=False),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("beats", sa.Integer, nullable=False),
    )
    op.create_table(
        "schedules",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("last", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "sweeps",
        sa.Column("repository", sa.String, primary_key=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "opinions",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("digest", sa.String, nullable=False, unique=True),
        sa.Column("may_approve", sa.Boolean, nullable=False),
        sa.Column("created", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "logins",
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("token", sa.String, sa.ForeignKey("tokens.digest", ondelete="CASCADE"), nullable=False),
        sa.Column("expires", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "spend",
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("repository", sa.String, primary_key=True),
        sa.Column("role", sa.String, primary_key=True),
        sa.Column("agent", sa.String, primary_key=True),
        sa.Column("runs", sa.Integer, nullable=False),
        sa.Column("unpriced", sa.Integer, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("dollars", sa.Double, nullable=False),
    )
    op.create_table(
        "packs",
        sa.Column("repository", sa.String, primary_key=True),
        sa.Column("commit", sa.String, primary_key=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("objects", sa.LargeBinary, nullable=False),
    )
