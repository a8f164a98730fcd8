"""Fine-tune a language model on an agent's games, with TRL.

pip install trl
meeplezoo dataset basilica expert --games 100 --format jsonl --out expert.jsonl
python examples/fine_tune.py expert.jsonl --out tuned
"""

import argparse

import torch
from datasets import load_dataset
from trl import SFTConfig, SFTTrainer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--out", required=True)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=1000)
    arguments = parser.parse_args()

    settings = SFTConfig(
        output_dir=arguments.out,
        max_length=None,  # The default of 1,024 tokens would cut off every answer.
        max_steps=arguments.steps,
        per_device_train_batch_size=1,
        bf16=torch.cuda.is_available(),
        logging_steps=max(1, arguments.steps // 100),
    )
    rows = load_dataset("json", data_files=arguments.file, split="train")
    trainer = SFTTrainer(arguments.model, settings, train_dataset=rows)
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
