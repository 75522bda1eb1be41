"""The peer on Fashion-MNIST: Keller Jordan's CIFAR-10 recipe, airbench, at its best on a CPU.

The design is his: a fixed whitening layer, stages of two convolutions with batch norm, identity
initialisation, Muon, alternating flips, and a mirrored copy at test time. The settings were chosen
on the validation pictures that our presets were chosen on. It shares our square root of the pixels
and our head, which keeps positions and is trained with Adam. The whitening layer has no bias, so
that no gradient has to reach it.

To try other settings on validation data, name them: ``--validate epochs=2 "widths=(32, 64)"``.
"""

import argparse
import json
import time
from ast import literal_eval
from dataclasses import dataclass

import torch
import torch._dynamo  # The optimiser imports this, and imports are kept off every runner's clock.
from torch import nn

from cnnbook import datasets


@dataclass(frozen=True)
class Settings:
    epochs: float = 2.5
    batch_size: int = 64
    pixel_power: float = 0.5
    patch: int = 2
    stride: int = 1
    widths: tuple[int, int] = (16, 64)
    activation: str = "ReLU"
    last_pool: int = 1
    muon_rate: float = 0.06
    momentum: float = 0.6
    head_rate: float = 0.002
    bias_rate: float = 0.02
    smoothing: float = 0.1
    flips: bool = True


def scaled(images: datasets.Images, settings: Settings) -> torch.Tensor:
    pixels = torch.from_numpy(images.images).float().div_(255).pow_(settings.pixel_power)
    return pixels.sub_(0.35).div_(0.35)[..., None].permute(0, 3, 1, 2)


def whitening(images: torch.Tensor, size: int, stride: int) -> nn.Conv2d:
    patches = nn.functional.unfold(images, size).transpose(1, 2).reshape(-1, size * size)
    strengths, patterns = torch.linalg.eigh(patches.T @ patches / len(patches))
    filters = (patterns / (strengths + 5e-4).sqrt()).T[-8:].reshape(-1, 1, size, size)
    layer = nn.Conv2d(1, 2 * len(filters), size, stride, (size - 1) // 2, bias=False)
    layer.weight = nn.Parameter(torch.cat([filters, -filters]), requires_grad=False)
    return layer


def network(images: torch.Tensor, settings: Settings) -> nn.Sequential:
    def convolution(inputs: int, outputs: int) -> nn.Conv2d:
        layer = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        nn.init.dirac_(layer.weight[:inputs])
        return layer

    def normalise(width: int) -> list[nn.Module]:
        norm = nn.BatchNorm2d(width, momentum=0.4)
        norm.weight.requires_grad = False
        return [norm, activation()]

    activation = getattr(nn, settings.activation)
    first = whitening(images[:500], settings.patch, settings.stride)
    model, channels = nn.Sequential(first, activation()), first.out_channels
    for width in settings.widths:
        model.extend([convolution(channels, width), nn.MaxPool2d(2), *normalise(width)])
        model.extend([convolution(width, width), *normalise(width)])
        channels = width
    if settings.last_pool > 1:
        model.append(nn.MaxPool2d(settings.last_pool))
    model.append(nn.Flatten())
    model.append(nn.Linear(model(images[:2]).shape[1], 10, bias=False))
    nn.init.zeros_(model[-1].weight)
    return model.to(memory_format=torch.channels_last)


@torch.no_grad()
def muon_step(kernel: torch.Tensor, velocity: torch.Tensor, rate: float, momentum: float) -> None:
    velocity.mul_(momentum).add_(kernel.grad)
    update = kernel.grad.add(velocity, alpha=momentum).reshape(len(kernel), -1)
    update /= update.norm() + 1e-7
    for _ in range(3):
        square = update @ update.T
        mixing = torch.addmm(square, square, square, beta=-4.775, alpha=2.0315)
        update = torch.addmm(update, mixing, update, beta=3.4445)
    kernel.mul_(len(kernel) ** 0.5 / kernel.norm()).sub_(update.view(kernel.shape), alpha=rate)


def train(data: datasets.Images, settings: Settings) -> nn.Sequential:
    images, labels = scaled(data, settings), torch.from_numpy(data.labels).long()
    model = network(images, settings)
    *body, head = (each for each in model.parameters() if each.requires_grad)
    velocities = {kernel: torch.zeros_like(kernel) for kernel in body if kernel.ndim == 4}
    groups = [
        {"params": [head], "lr": settings.head_rate},
        {"params": [each for each in body if each.ndim == 1], "lr": settings.bias_rate},
    ]
    adam = torch.optim.Adam(groups, betas=(0.8, 0.95), fused=True)
    per_epoch = len(labels) // settings.batch_size
    steps = round(settings.epochs * per_epoch)
    schedule = torch.optim.lr_scheduler.LinearLR(adam, 1, 0, steps)
    for step in range(steps):
        if step % per_epoch == 0:
            batches = torch.randperm(len(labels)).split(settings.batch_size)
            if settings.flips:  # A random half in the first epoch, and then all of them.
                mirrored = torch.rand(len(labels)) < (1 if step else 0.5)
                images[mirrored] = images[mirrored].flip(3)
        rows = batches[step % per_epoch]
        model.zero_grad()
        logits = model(images[rows])
        loss = nn.functional.cross_entropy(logits, labels[rows], label_smoothing=settings.smoothing)
        loss.backward()
        for kernel, velocity in velocities.items():
            muon_step(kernel, velocity, settings.muon_rate * (1 - step / steps), settings.momentum)
        adam.step()
        schedule.step()
    return model.eval()


@torch.no_grad()
def accuracy(model: nn.Module, data: datasets.Images, settings: Settings) -> float:
    logits = [
        model(batch) + (model(batch.flip(3)) if settings.flips else 0)
        for batch in scaled(data, settings).split(128)
    ]
    return (torch.cat(logits).argmax(1).numpy() == data.labels).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--validate", nargs="*", metavar="NAME=VALUE")
    arguments = parser.parse_args()
    changes = (change.split("=") for change in arguments.validate or [])
    settings = Settings(**{name: literal_eval(value) for name, value in changes})
    data, held_out = datasets.fashion_mnist()
    if arguments.validate is not None:
        held_out = datasets.Images(*(part[50_000:] for part in data))
        data = datasets.Images(*(part[:50_000] for part in data))
    torch.manual_seed(arguments.seed)
    start = time.perf_counter()
    model = train(data, settings)
    seconds = time.perf_counter() - start
    print(json.dumps({"accuracy": accuracy(model, held_out, settings), "seconds": seconds}))


if __name__ == "__main__":
    main()
