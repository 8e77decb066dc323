"""Where, and at what precision, an encoder runs."""

import torch


def best_device() -> tuple[torch.device, torch.dtype]:
    if gpu := torch.accelerator.current_accelerator(check_available=True):
        return gpu, torch.float32
    # bfloat16 is several times faster where the processor has it, and slower where it is emulated.
    native = torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.device("cpu"), torch.bfloat16 if native else torch.float32
