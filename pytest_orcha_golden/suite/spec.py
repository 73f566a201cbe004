"""The manifest as it is written. The reader and the published JSON Schema both come from these types."""

from typing import Annotated, Any

from msgspec import Meta, Struct

Positive = Annotated[float, Meta(gt=0, le=1e9)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=10_000)]
Text = Annotated[str, Meta(min_length=1)]


class Spec(Struct, frozen=True, kw_only=True, rename="kebab", forbid_unknown_fields=True):
    pass


class PipelineSettings(Spec, frozen=True, kw_only=True):
    """What every kind of pipeline takes."""

    kind: str
    concurrency: Annotated[Count, Meta(description="Documents in flight in the whole run.")] | None = None
    timeout: Annotated[Positive, Meta(description="Seconds that one document may take.")] = 300.0


class FunctionSettings(PipelineSettings, frozen=True, kw_only=True):
    """A Python function that takes a document's path and returns its structured data."""

    call: Annotated[str, Meta(pattern=r"^[\w.]+:[\w.]+$", description='"module:function"')]


class CommandSettings(PipelineSettings, frozen=True, kw_only=True):
    """A program that prints a document's structured data as JSON. No shell is involved."""

    run: Annotated[list[str], Meta(min_length=1, description='such as [my-extractor, "{pdf}"]')]


class OrchaSettings(PipelineSettings, frozen=True, kw_only=True):
    """Orcha, through its database, bucket and queues."""

    database: Text
    bucket: Text
    endpoint: str | None = None
    region: str | None = None
    profile: str | None = None
    ingestion_queue: str = "ingestion"
    matching_queue: str = "matching"
    sql: str | None = None
    writable: bool | None = None
    fetch: list[str] | None = None


class SandboxSettings(PipelineSettings, frozen=True, kw_only=True):
    """The embedded stand-in for Orcha."""

    latency: Annotated[float, Meta(ge=0, le=1e9)] = 0.0
    noise: bool = False
    faults: list[str] = []


class PluginSettings(PipelineSettings, frozen=True, kw_only=True):
    """A kind from another package. Its own keys arrive in `options`, with scalars as text."""

    options: dict[str, Any] = {}


BUILT_IN_KINDS: dict[str, type[PipelineSettings]] = {
    "function": FunctionSettings,
    "command": CommandSettings,
    "orcha": OrchaSettings,
    "sandbox": SandboxSettings,
}


class TenantSpec(Spec, frozen=True):
    """The company that receives the documents."""

    name: Text | None = None
    country: str | None = None
    vat_id: str | None = None
    tax_id: str | None = None
    address: str | None = None


class MasterDataSpec(Spec, frozen=True):
    """CSV, JSON or YAML files."""

    chart_of_accounts: str | None = None
    cost_centers: str | None = None
    business_partners: str | None = None


class DefaultsSpec(Spec, frozen=True):
    tenant: TenantSpec | None = None
    master_data: MasterDataSpec | None = None


class CaseSpec(Spec, frozen=True):
    """One document (`id` and `pdf`), or one case for each file that `glob` finds."""

    id: Text | None = None
    description: str = ""
    pdf: Text | None = None
    glob: Text | None = None
    golden: Text | None = None
    type: Text | None = None
    tags: list[Text] = []
    tenant: TenantSpec | None = None
    master_data: MasterDataSpec | None = None
    rules: dict[str, Any] | None = None
    pinned: Annotated[list[str], Meta(description="Checked by a person: no update changes them.")] = []
    known_failures: Annotated[dict[str, str], Meta(description="Expected to differ, and why.")] = {}
    alternatives: Annotated[dict[str, list[Any]], Meta(description="Any of these values passes.")] = {}


class EdgeSpec(Spec, frozen=True):
    a: Text
    b: Text

    @property
    def ends(self) -> tuple[str, ...]:
        return tuple(sorted((self.a, self.b)))


class ExpectedEdge(EdgeSpec, frozen=True):
    min_score: Fraction = 0.0


class MatchGroupSpec(Spec, frozen=True):
    """Documents that are ingested into one tenant and then matched."""

    id: Text
    cases: Annotated[list[Text], Meta(min_length=2)]
    description: str = ""
    tags: list[Text] = []
    golden: Text | None = None
    expected_edges: list[ExpectedEdge] = []
    forbidden_edges: Annotated[
        list[EdgeSpec], Meta(description="Must not match, whatever the golden says.")
    ] = []


class LlmSettings(Spec, frozen=True):
    """A model behind the OpenAI protocol."""

    base_url: str | None = None
    model: str | None = None
    api_key_env: Annotated[str, Meta(description="The name of the variable that holds the key.")] | None = (
        None
    )
    embedding_model: str | None = None
    inspect: bool = False
    concurrency: Count = 8
    requests_per_minute: Positive | None = None
    timeout: Positive = 120.0


class EvaluationSettings(Spec, frozen=True):
    truth: str | None = None
    bookings: str | None = None
    matcher: str | None = None
    k: Count = 10
    threshold: Fraction | None = None
    accounts_prompt: str | None = None
    cost_centers_prompt: str | None = None


class ManifestSpec(Spec, frozen=True):
    """A pytest-orcha-golden suite."""

    pipelines: dict[str, Any] = {}
    defaults: DefaultsSpec | None = None
    rules: dict[str, Any] | None = None
    schemas: dict[str, str] = {}
    cases: list[CaseSpec] = []
    match_groups: list[MatchGroupSpec] = []
    llm: LlmSettings | None = None
    evaluation: EvaluationSettings | None = None
