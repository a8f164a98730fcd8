"""A small open language model in a seat, through `transformers`.

pip install "transformers>=4.57"
python examples/language_model.py basilica --games 2
"""

import argparse
import inspect
import itertools
import json

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from meeplezoo.agents import TextAgent
from meeplezoo.evaluate import as_text, evaluate

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
OPENING = "Move:"  # So small a model cannot reason, so its reply is begun for it.


class LocalModel:
    def __init__(self, name: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        self.cache, self.cached_tokens = DynamicCache(), []
        is_renamed = "cache" in inspect.signature(self.model.forward).parameters  # During 5.x.
        self.cache_argument = "cache" if is_renamed else "past_key_values"

    def ask(self, prompts: list[str]) -> list[str]:
        return [self.reply(prompt) for prompt in prompts]

    def reply(self, prompt: str) -> str:
        chat = [{"role": "user", "content": prompt}]
        text = self.tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        tokens = self.tokenizer(text + OPENING, add_special_tokens=False).input_ids

        # Every prompt begins with the rules, which the model need read only once.
        pairs = zip(self.cached_tokens, tokens[:-1], strict=False)
        shared = len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))
        if stale := self.cache.get_seq_length() - shared:
            self.cache.crop(-stale)
        self.cached_tokens = tokens

        inputs = torch.tensor([tokens])
        output = self.model.generate(
            inputs,
            attention_mask=torch.ones_like(inputs),
            max_new_tokens=12,
            do_sample=False,
            **{self.cache_argument: self.cache},
        )
        reply = self.tokenizer.decode(output[0, len(tokens) :], skip_special_tokens=True)
        return OPENING + reply.strip().partition("\n")[0]


def game_option(text: str) -> tuple[str, object]:
    """NAME=VALUE, where the value is JSON or else plain text."""
    name, value = text.split("=", 1)
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--games", type=int, default=2)
    parser.add_argument("--retries", type=int, default=0)
    parser.add_argument("--option", type=game_option, action="append", default=[])
    arguments = parser.parse_args()

    model = LocalModel(arguments.model)
    agent = TextAgent(model.ask, name=arguments.model, retries=arguments.retries, recent=4)
    options = dict(arguments.option)
    result = evaluate(
        arguments.game, agent, "random", games=arguments.games, illegal="random", **options
    )
    print(as_text(result))
    print(f"{agent.replies - agent.illegal_replies} of {agent.replies} replies were legal moves")


if __name__ == "__main__":
    main()
