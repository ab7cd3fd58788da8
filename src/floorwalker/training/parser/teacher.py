"""A pretrained BERT encoder with the parser's two heads. It labels text for the student and is not shipped."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from floorwalker.nlu.learned.decoding import INTENTS, TAG_COUNT
from floorwalker.nlu.learned.features import FEATURE_COUNT, STAGES
from floorwalker.training.parser.student import unpack_bits

DEFAULT_TEACHER = "sentence-transformers/all-MiniLM-L12-v2"
_MAX_PIECE_COUNT = 4  # of one word
_WORD_BATCH_SIZE = 2048


class Teacher(nn.Module):
    """Takes the same inputs as `Student`.

    Args:
        model_name: A hub name or a directory.
        words: Every word of the training examples.
    """

    def __init__(self, model_name: str, words: Sequence[str]) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(model_name)
        tokenizer = AutoTokenizer.from_pretrained(model_name)
        # Each word's pieces, padded with 0. Two more rows hold the start and end marks.
        encoded = tokenizer(list(words), add_special_tokens=False, return_attention_mask=False)["input_ids"]
        rows = [pieces[:_MAX_PIECE_COUNT] or [tokenizer.unk_token_id] for pieces in encoded]
        rows += [[tokenizer.cls_token_id], [tokenizer.sep_token_id]]
        self.pieces = nn.Buffer(torch.tensor([row + [0] * (_MAX_PIECE_COUNT - len(row)) for row in rows]))
        size = self.encoder.config.hidden_size
        self.features = nn.Parameter(torch.zeros(FEATURE_COUNT, size))
        self.stages = nn.Parameter(torch.zeros(len(STAGES), size))
        self.tags, self.intents = nn.Linear(size, TAG_COUNT), nn.Linear(size, len(INTENTS))
        nn.init.constant_(self.intents.bias, -3)

    def forward(self, word_ids: Tensor, features: Tensor, stage_indices: Tensor) -> tuple[Tensor, Tensor]:
        """Return the tag and intent logits of a batch of messages of equal length."""
        bits = unpack_bits(functional.pad(features, (1, 1)), FEATURE_COUNT).float()
        with torch.autocast(word_ids.device.type, torch.bfloat16, enabled=word_ids.is_cuda):
            states = self._encode_words(word_ids, bits @ self.features + self.stages[stage_indices, None]).float()
        states = functional.dropout(states, 0.1, self.training) * 3  # a sentence encoder's states are small
        return self.tags(states[:, 1:-1]), self.intents(states[:, 0])

    @torch.no_grad()
    def compute_word_vectors(self, word_count: int) -> Tensor:
        """Return the standardized input embedding and output state of each of the first `word_count` words."""
        self.eval()
        word_ids = torch.arange(word_count, device=self.pieces.device)[:, None]
        zeros = torch.zeros_like(self.stages[:3]).expand(_WORD_BATCH_SIZE, -1, -1)
        outputs = [self._encode_words(batch, zeros[: len(batch)]).mean(1) for batch in word_ids.split(_WORD_BATCH_SIZE)]
        table = self.encoder.get_input_embeddings().weight
        inputs = functional.embedding_bag(self.pieces[:word_count], table, padding_idx=0)
        parts = [functional.normalize(part - part.mean(0)) for part in (inputs, torch.cat(outputs))]
        scaled: Tensor = torch.cat(parts, dim=1) * table.shape[1] ** 0.5
        return scaled

    def _encode_words(self, word_ids: Tensor, extra_inputs: Tensor) -> Tensor:
        """Return the state at the start mark, each word's first piece and the end mark.

        `extra_inputs` has a vector for each of these, which is added to the embeddings of its pieces.
        """
        marked = functional.pad(functional.pad(word_ids, (1, 0), value=-2), (0, 1), value=-1)
        pieces = self.pieces[marked]
        piece_counts = (pieces > 0).sum(dim=2)
        width = int(piece_counts.sum(dim=1).max())
        order = (pieces == 0).flatten(1).byte().argsort(dim=1, stable=True)[:, :width]  # moves the padding to the end
        piece_ids = pieces.flatten(1).gather(1, order)
        inputs = self.encoder.get_input_embeddings()(piece_ids)
        inputs = inputs + extra_inputs.take_along_dim(order[..., None] // _MAX_PIECE_COUNT, dim=1)
        states: Tensor = self.encoder(inputs_embeds=inputs, attention_mask=piece_ids > 0).last_hidden_state
        return states.take_along_dim((piece_counts.cumsum(dim=1) - piece_counts)[..., None], dim=1)
