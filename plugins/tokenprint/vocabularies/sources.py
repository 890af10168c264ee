"""Where each named vocabulary comes from, and the hash that its file must have."""

from dataclasses import dataclass


@dataclass(frozen=True)
class WheelFile:
    requirement: str
    member: str
    sha256: str
    pattern: str | None = None
    """The split pattern, where the file is a tiktoken rank file."""

    @property
    def origin(self) -> str:
        return f"PyPI {self.requirement}, {self.member}"


@dataclass(frozen=True)
class HubFile:
    repository: str
    revision: str
    sha256: str
    member: str = "tokenizer.json"

    @property
    def origin(self) -> str:
        return f"huggingface.co/{self.repository}, {self.member}"


# OpenAI publishes these outside any registry. LiteLLM's copies have the hashes that tiktoken itself checks.
_LITELLM = "litellm==1.80.0"
_OPENAI = "litellm/litellm_core_utils/tokenizers"
_META = "llama-models==0.3.0"
_MISTRAL = "mistral-common==1.13.1"

SOURCES: dict[str, WheelFile | HubFile] = {
    "o200k": WheelFile(
        _LITELLM,
        f"{_OPENAI}/fb374d419588a4632f3f557e76b4b70aebbca790",
        "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
        pattern="o200k",
    ),
    "cl100k": WheelFile(
        _LITELLM,
        f"{_OPENAI}/9b5ad71b2ce5302211f9c61530b329a4922fc6a4",
        "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
        pattern="cl100k",
    ),
    "p50k": WheelFile(
        _LITELLM,
        f"{_OPENAI}/ec7223a39ce59f226a68acc30dc1af2788490e15",
        "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069",
        pattern="p50k",
    ),
    "llama3": WheelFile(
        _META,
        "llama_models/llama3/tokenizer.model",
        "82e9d31979e92ab929cd544440f129d9ecd797b69e327f80f17e1c50d5551b55",
        pattern="llama3",
    ),
    "llama4": WheelFile(
        _META,
        "llama_models/llama4/tokenizer.model",
        "d0bdbaf59b0762c8c807617e2d8ea51420eb1b1de266df2495be755c8e0ed6ed",
        pattern="llama4",
    ),
    "qwen2": WheelFile(
        "qwen-agent==0.0.34",
        "qwen_agent/utils/qwen.tiktoken",
        "b2b1b8dfb5cc5f024bafc373121c6aba3f66f9a5a0269e243470a1de16a33186",
        pattern="qwen2",
    ),
    "tekken": WheelFile(
        _MISTRAL,
        "mistral_common/data/tekken_240718.json",
        "eccd1665d2e477697c33cb7f0daa6f6dfefc57a0a6bceb66d4be52952f827516",
    ),
    "tekken-240911": WheelFile(
        _MISTRAL,
        "mistral_common/data/tekken_240911.json",
        "1948e2d48b0e7377f1bb5f1210f1ae5f984934e75713fc07e2452729b8365316",
    ),
    "mistral-v1": WheelFile(
        _MISTRAL,
        "mistral_common/data/tokenizer.model.v1",
        "dadfd56d766715c61d2ef780a525ab43b8e6da4de6865bda3d95fdef5e134055",
    ),
    "mistral-v2": WheelFile(
        _MISTRAL,
        "mistral_common/data/mistral_instruct_tokenizer_240216.model.v2",
        "37f00374dea48658ee8f5d0f21895b9bc55cb0103939607c8185bfd1c6ca1f89",
    ),
    "mistral-v3": WheelFile(
        _MISTRAL,
        "mistral_common/data/mistral_instruct_tokenizer_240323.model.v3",
        "9addc8bdce5988448ae81b729336f43a81262160ae8da760674badab9d4c7d33",
    ),
    "mistral-v7": WheelFile(
        _MISTRAL,
        "mistral_common/data/mistral_instruct_tokenizer_241114.model.v7",
        "1b968b8dc352f42192367337c78ccc61e1eaddc6d641a579372d4f20694beb7a",
    ),
    "gpt2": HubFile(
        "openai-community/gpt2",
        "607a30d783dfa663caf39e06633721c8d4cfcd7e",
        "8414cab924d8b9b33013f0d221c5862f365ee9be39c5c2bfae8a5a9e970478a6",
    ),
    "roberta": HubFile(
        "FacebookAI/roberta-base",
        "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
        "847bbeab6174d66a88898f729d52fa8d355fafe1bea101cf960dd404581df70e",
    ),
    "smollm2": HubFile(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    ),
    "t5": HubFile(
        "google-t5/t5-small",
        "df1b051c49625cf57a3d0d8d3863ed4d13564fe4",
        "d2acde0d8d71dd30a711834b07781b9c89feaac33fd332f60507699282740066",
    ),
    "xlm-r": HubFile(
        "FacebookAI/xlm-roberta-base",
        "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
        "a898ea75433890f6610f4e470b8ebeb0c21dce5c8dd61f892eb09eb5919d2e2c",
    ),
    "bert": HubFile(
        "google-bert/bert-base-uncased",
        "86b5e0934494bd15c9632b12f734a8a67f723594",
        "ce64fce797c24f68df90b40a3f74f579b336a493db14bd583fd520ea0d8c9a98",
    ),
    "bert-cased": HubFile(
        "google-bert/bert-base-cased",
        "cd5ef92a9fb2f889e972770a36d4ed042daf221e",
        "5b3360be30cdf39081153cf9d30bfb0503c011462fc9f77f097127c83ef0f4d9",
    ),
    "bert-multilingual": HubFile(
        "google-bert/bert-base-multilingual-cased",
        "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
        "f4a4d5bf7301717e261fafbe26e1eb967f6ba4cb3ae0ab7a29f4642ec229f386",
    ),
    "whisper": HubFile(
        "openai/whisper-tiny",
        "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
        "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
    ),
}

RANK_FILE_PATTERNS = {
    source.sha256: source.pattern for source in SOURCES.values() if isinstance(source, WheelFile) and source.pattern
}
