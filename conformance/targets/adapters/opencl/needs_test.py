"""What OpenCL C asks of a device that lacks it is incomplete, and a mistake is still a mistake."""

import pytest

HALF = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable"
COLLECTIVE = "__opencl_c_work_group_collective_functions"


@pytest.fixture
def judge(judge_scale, scale_source):
    def run(declarations="", statements="", parameters="", **keys):
        return judge_scale("cl", scale_source("cl", declarations, statements, parameters), **keys)

    return run


@pytest.mark.parametrize(
    ("declarations", "statements", "flag", "name"),
    [
        (HALF, "half zero = extra; extra = zero;", "", "cl_khr_fp16"),
        ("", "extra = sub_group_reduce_add(extra);", "", "cl_khr_subgroups"),
        ("", "extra = work_group_reduce_add(extra);", "-cl-std=CL2.0", COLLECTIVE),
        ("#pragma OPENCL EXTENSION cl_arm_x : enable", "arm_x();", "", "cl_arm_x"),
        ("", "", "-cl-std=CL9.0", "-cl-std=CL9.0"),
    ],
)
def test_what_is_lacking_is_named(judge, declarations, statements, flag, name):
    code, printed = judge(declarations, statements, flags=f'["{flag}"]')
    if code == 0 and "Portable Computing Language 3." not in printed:
        pytest.skip("this driver has it")
    assert code == 3, printed
    assert f"needs {name}, which the device lacks" in printed


@pytest.mark.parametrize(
    ("declarations", "statements"),
    [(HALF, "extra = absent;"), ("float absent(void);", "extra = absent();")],
)
def test_a_mistake_is_not_put_down_to_the_device(judge, declarations, statements):
    code, printed = judge(declarations, statements)
    assert code == 2, printed
    assert "absent" in printed


def test_an_image_is_a_set_up_error(judge):
    args = '["x", "y", "u64 n", "f32 s", "x"]'
    code, printed = judge("", "", ", read_only image2d_t picture", args=args)
    assert code == 2, printed
    assert "is an image" in printed


def test_local_memory_counts_variables_and_arguments_together(judge):
    statements = "local volatile float t[1 << 24]; t[i] = 0; more[i] = 0; extra = t[i];"
    args = '["x", "y", "u64 n", "f32 s", "local 1000"]'
    code, printed = judge("", statements, ", local float* more", args=args)
    assert code == 3, printed
    assert f"needs {2**26 + 1000} bytes of local memory" in printed


def test_a_constant_buffer_past_the_devices_is_incomplete(judge):
    args = '["x", "y", "u64 n", "f32 s", "table"]'
    code, printed = judge(
        "", "", ", constant float* table", args=args, scratch='{ table = "2^27" }'
    )
    assert code == 3, printed
    assert f"needs {2**27} bytes in a constant buffer" in printed
