// Runs the trials on the simulator, and compares their outcomes with the H100's.
#include "tests/check.h"
#include "tests/hardware/units/trial.h"
#include "tests/unit/device/rig.h"

static FILE *recording;
static unsigned trials, mismatches;

static uint64_t upload(const void *bytes, size_t count) {
    uint64_t address = allocate(tw_gpu_at(0), TW_MEMORY_DEVICE, count);
    memcpy(backing_of(address), bytes, count);
    return address;
}

static struct ir_texture describe(const struct trial_image *image) {
    struct ir_texture texture = image->descriptor;
    size_t row_bytes = (size_t)texture.width * texture.channels * texture.channel_bytes;
    texture.row_pitch = round_up(row_bytes, 16);
    texture.slice_pitch = texture.row_pitch * texture.height;
    texture.address = allocate(tw_gpu_at(0), TW_MEMORY_DEVICE, texture.slice_pitch * texture.depth);
    for (size_t row = 0; row < (size_t)texture.height * texture.depth; row++)
        memcpy(backing_of(texture.address + row * texture.row_pitch), (const char *)image->texels + row * row_bytes,
               row_bytes);
    for (unsigned i = 0; i < 4; i++) texture.swizzle[i] = i < texture.channels ? i : IR_SWIZZLE_ZERO;
    return texture;
}

static const char *name_of(enum tw_status status) {
    switch (status) {
    case TW_OK: return NULL;
    case TW_ILLEGAL_ADDRESS: return "cudaErrorIllegalAddress";
    case TW_MISALIGNED_ADDRESS: return "cudaErrorMisalignedAddress";
    case TW_ILLEGAL_INSTRUCTION: return "cudaErrorIllegalInstruction";
    case TW_TRAP: return "cudaErrorLaunchFailure";
    default: return text("status %d", status);
    }
}

const char *execute(const struct trial *trial, const char *ptx, void *outputs) {
    struct tw_module *module;
    struct reason why;
    size_t output_bytes = (size_t)trial->threads * trial->output_bytes;
    struct ir_texture texture = trial->image ? describe(trial->image) : (struct ir_texture){0};
    uint64_t parameters[] = {upload(trial->inputs, (size_t)trial->threads * trial->input_bytes),
                             upload(outputs, output_bytes), upload(&texture, sizeof texture)};
    struct tw_command command = {
        .kind = TW_LAUNCH, .launch = {.grid = {1, 1, 1}, .block = {trial->threads, 1, 1}, .parameters = parameters}};
    insist(tw_module_load(tw_gpu_at(0), &(struct tw_ptx){ptx, strlen(ptx), trial->name}, 1, &module, &why), &why);
    const char *fault;
    if (tw_module_kernel(module, "trial", &command.launch.kernel, &why) == TW_OK) {
        struct rig_queue on = open_queue(0, (struct tw_queue_options){.api = TW_OPENCL}); // its faults do not stick
        fault = name_of(outcome(submit(on, command, NULL)).status);
        tw_queue_release(on.queue);
    } else {
        fault = text("%s", why.text);
    }
    memcpy(outputs, backing_of(parameters[1]), output_bytes);
    for (size_t i = 0; i < COUNT_OF(parameters); i++) tw_free(parameters[i]);
    if (trial->image) tw_free(texture.address);
    tw_module_unload(module);
    return fault;
}

void conclude(const struct trial *trial, const char *result) {
    char recorded[256];
    assert_non_null(fgets(recorded, sizeof recorded, recording));
    trials++;
    if (!strcmp(recorded, text("%s %s\n", trial->name, result))) return;
    print_error("%s: %s, but the H100 has %s", trial->name, result, recorded);
    mismatches++;
}

TEST(every_trial_ends_as_on_the_h100) {
    recording = fopen("h100.txt", "r");
    assert_non_null(recording);
    matrix_trials();
    texture_trials();
    async_trials();
    warp_group_trials();
    assert_int_equal(fgetc(recording), EOF);
    fclose(recording);
    if (mismatches) fail_msg("%u of %u trials differ", mismatches, trials);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_trial_ends_as_on_the_h100)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
