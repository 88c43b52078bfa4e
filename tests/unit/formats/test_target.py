import pytest

from sycl_tool.formats.target import Target


@pytest.mark.parametrize(
    ("bundle_id", "name"),
    [
        ("sycl-spir64-unknown-unknown", "spir64"),
        ("sycl-spir64_gen-unknown-unknown-pvc", "intel_gpu_pvc"),
        ("sycl-nvptx64-nvidia-cuda-sm_90", "nvidia_gpu_sm_90"),
        ("openmp-x86_64-pc-linux-gnu", "x86_64-pc-linux-gnu"),
    ],
)
def test_target_names(bundle_id, name):
    target = Target.from_bundle_id(bundle_id)
    assert (target.name, target.bundle_id) == (name, bundle_id)
