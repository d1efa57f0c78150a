// The creation of images, their queries and their commands.
#include "frontend-opencl/builtins/abi.h"
#include "frontend-opencl/memory/memory.h"

static bool has_rows(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D;
}

static bool has_layers(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static bool has_slices(cl_mem_object_type type) { return has_layers(type) || type == CL_MEM_OBJECT_IMAGE3D; }

static cl_int measure(const cl_image_desc *desc, size_t texel, struct box *box) {
    REQUIRE(desc && !desc->num_mip_levels && !desc->num_samples, CL_INVALID_IMAGE_DESCRIPTOR);
    cl_mem_object_type type = desc->image_type;
    REQUIRE(type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_INVALID_IMAGE_DESCRIPTOR);
    size_t rows = has_rows(type) ? desc->image_height : 1;
    size_t slices = has_layers(type) ? desc->image_array_size : has_slices(type) ? desc->image_depth : 1;
    size_t most = type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? MAX_IMAGE_BUFFER
                  : type == CL_MEM_OBJECT_IMAGE3D      ? MAX_IMAGE_3D
                                                       : MAX_IMAGE_2D;
    REQUIRE(desc->image_width && rows && slices, CL_INVALID_IMAGE_DESCRIPTOR);
    REQUIRE(desc->image_width <= most && rows <= most && slices <= (has_layers(type) ? MAX_IMAGE_LAYERS : most),
            CL_INVALID_IMAGE_SIZE);
    *box = (struct box){desc->image_width * texel, rows, slices};
    return CL_SUCCESS;
}

// A pitch of zero means no padding.
static bool lay_out_host(const void *host, size_t row_pitch, size_t slice_pitch, struct box box,
                         struct tw_extent *extent) {
    if (!row_pitch) row_pitch = box.row_bytes;
    if (!slice_pitch) slice_pitch = row_pitch * box.rows;
    *extent = (struct tw_extent){(uintptr_t)host, row_pitch, slice_pitch};
    return row_pitch >= box.row_bytes && slice_pitch / box.rows >= row_pitch;
}

static cl_int create_storage(cl_context context, cl_mem_flags flags, const cl_image_desc *desc, size_t texel,
                             void *host, cl_mem *image) {
    struct box box;
    TRY(measure(desc, texel, &box));
    if (desc->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        cl_mem buffer = desc->buffer;
        REQUIRE(is_buffer(buffer) && buffer->object.context == context, CL_INVALID_IMAGE_DESCRIPTOR);
        REQUIRE(box.row_bytes <= buffer->box.row_bytes, CL_INVALID_IMAGE_SIZE);
        return memory_create_within(buffer, flags, 0, box.row_bytes, image);
    }
    REQUIRE(!desc->buffer,
            desc->image_type == CL_MEM_OBJECT_IMAGE2D ? CL_INVALID_OPERATION : CL_INVALID_IMAGE_DESCRIPTOR);
    size_t slice_pitch = has_slices(desc->image_type) ? desc->image_slice_pitch : 0;
    struct tw_extent extent;
    REQUIRE(host || (!desc->image_row_pitch && !slice_pitch), CL_INVALID_IMAGE_DESCRIPTOR);
    REQUIRE(lay_out_host(host, desc->image_row_pitch, slice_pitch, box, &extent) && extent.row_pitch % texel == 0,
            CL_INVALID_IMAGE_DESCRIPTOR);
    REQUIRE(box_bytes(box) <= max_allocation(context->devices.items[0]), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    return memory_create(context, flags, box, extent, image);
}

static cl_int create_image(cl_context context, const cl_mem_properties *given, cl_mem_flags flags,
                           const cl_image_format *format, const cl_image_desc *desc, void *host, cl_mem *created) {
    struct properties properties;
    struct image_layout layout;
    cl_mem image;
    TRY(check_new_memory(context, given, flags, host, &properties));
    TRY(image_layout_of(format, &layout));
    TRY(create_storage(context, flags, desc, texel_bytes(layout), host, &image));
    image->type = desc->image_type;
    image->properties = properties;
    image->format = *format;
    image->layout = layout;

    if (tw_allocate(context->devices.items[0]->gpu, TW_MEMORY_DEVICE, IMAGE_HEADER_BYTES, 0, &image->header)) {
        clReleaseMemObject(image);
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    }
    tw_describe(image->header, (struct tw_purpose){.is_runtimes = true});
    image_describe(image, 0);
    *created = image;
    return CL_SUCCESS;
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                   const cl_image_format *format, const cl_image_desc *desc, void *host,
                                   cl_int *error) {
    cl_mem image = NULL;
    cl_int status = create_image(context, properties, flags, format, desc, host, &image);
    return with_status(image, status, error);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *desc,
                     void *host, cl_int *error) {
    return clCreateImageWithProperties(context, NULL, flags, format, desc, host, error);
}

// OpenCL 1.1's calls have no descriptor to blame.
static cl_mem create_old_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                               cl_image_desc desc, void *host, cl_int *error) {
    cl_int status;
    cl_mem image = clCreateImage(context, flags, format, &desc, host, &status);
    return with_status(image, status == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : status, error);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t row_pitch, void *host, cl_int *error) {
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row_pitch};
    return create_old_image(context, flags, format, desc, host, error);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void *host, cl_int *error) {
    cl_image_desc desc = {
        CL_MEM_OBJECT_IMAGE3D,           width, height, depth > 1 ? depth : 0, .image_row_pitch = row_pitch,
        .image_slice_pitch = slice_pitch};
    return create_old_image(context, flags, format, desc, host, error);
}

cl_int clGetImageInfo(cl_mem image, cl_image_info name, size_t size, void *value, size_t *size_needed) {
    REQUIRE(is_image(image), CL_INVALID_MEM_OBJECT);
    struct query query = {size, value, size_needed};
    cl_mem_object_type type = image->type;
    switch (name) {
    case CL_IMAGE_FORMAT: return answer_bytes(query, &image->format, sizeof image->format);
    case CL_IMAGE_ELEMENT_SIZE: return ANSWER(query, size_t, texel_bytes(image->layout));
    case CL_IMAGE_ROW_PITCH: return ANSWER(query, size_t, image->host.row_pitch);
    case CL_IMAGE_SLICE_PITCH: return ANSWER(query, size_t, has_slices(type) ? image->host.slice_pitch : 0);
    case CL_IMAGE_WIDTH: return ANSWER(query, size_t, image->box.row_bytes / texel_bytes(image->layout));
    case CL_IMAGE_HEIGHT: return ANSWER(query, size_t, has_rows(type) ? image->box.rows : 0);
    case CL_IMAGE_DEPTH: return ANSWER(query, size_t, type == CL_MEM_OBJECT_IMAGE3D ? image->box.slices : 0);
    case CL_IMAGE_ARRAY_SIZE: return ANSWER(query, size_t, has_layers(type) ? image->box.slices : 0);
    case CL_IMAGE_BUFFER: return ANSWER(query, cl_mem, image->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES: return ANSWER(query, cl_uint, 0);
    default: return CL_INVALID_VALUE;
    }
}

// A checked part of an image.
struct window {
    size_t origin[3]; // a byte, a row and a slice
    struct box box;
    struct place place;
};

static cl_int locate(const struct enqueue *call, cl_mem image, const size_t *origin, const size_t *region,
                     struct window *window) {
    TRY(check_operand(call, image, true));
    REQUIRE(origin && region, CL_INVALID_VALUE);
    int y = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 2 : 1, z = 3 - y;
    size_t texel = texel_bytes(image->layout), size[3] = {image->box.row_bytes / texel};
    size[y] = image->box.rows;
    size[z] = image->box.slices;
    for (int i = 0; i < 3; i++)
        REQUIRE(region[i] && origin[i] < size[i] && region[i] <= size[i] - origin[i], CL_INVALID_VALUE);
    *window = (struct window){{origin[0] * texel, origin[y], origin[z]},
                              {region[0] * texel, region[y], region[z]},
                              {image, extent_at(image->device, origin[0] * texel, origin[y], origin[z])}};
    return CL_SUCCESS;
}

static cl_int copy_with_host(const struct enqueue *call, cl_mem image, const size_t *origin, const size_t *region,
                             size_t row_pitch, size_t slice_pitch, const void *pointer) {
    struct window window;
    struct place host = {0};
    TRY(locate(call, image, origin, region, &window));
    if (!has_slices(image->type)) slice_pitch = 0;
    REQUIRE(pointer && lay_out_host(pointer, row_pitch, slice_pitch, window.box, &host.extent), CL_INVALID_VALUE);
    if (call->type == CL_COMMAND_READ_IMAGE) return submit_copy(call, host, window.place, window.box);
    return submit_copy(call, window.place, host, window.box);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                          const size_t *region, size_t row_pitch, size_t slice_pitch, void *host, cl_uint wait_count,
                          const cl_event *waits, cl_event *event) {
    return copy_with_host(ENQUEUE(READ_IMAGE, blocking), image, origin, region, row_pitch, slice_pitch, host);
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                           const size_t *region, size_t row_pitch, size_t slice_pitch, const void *host,
                           cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return copy_with_host(ENQUEUE(WRITE_IMAGE, blocking), image, origin, region, row_pitch, slice_pitch, host);
}

static cl_int copy_with_buffer(const struct enqueue *call, cl_mem image, const size_t *origin, const size_t *region,
                               cl_mem buffer, size_t offset) {
    struct window window;
    TRY(check_operand(call, buffer, false));
    TRY(locate(call, image, origin, region, &window));
    REQUIRE(image->parent != buffer, CL_INVALID_MEM_OBJECT);
    size_t bytes = buffer->box.row_bytes;
    REQUIRE(offset <= bytes && box_bytes(window.box) <= bytes - offset, CL_INVALID_VALUE);
    struct place flat = {buffer, packed(buffer->device.address + offset, window.box)};
    if (call->type == CL_COMMAND_COPY_IMAGE_TO_BUFFER) return submit_copy(call, flat, window.place, window.box);
    return submit_copy(call, window.place, flat, window.box);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                                  const size_t *region, size_t offset, cl_uint wait_count, const cl_event *waits,
                                  cl_event *event) {
    return copy_with_buffer(ENQUEUE(COPY_IMAGE_TO_BUFFER, false), image, origin, region, buffer, offset);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                  const size_t *origin, const size_t *region, cl_uint wait_count, const cl_event *waits,
                                  cl_event *event) {
    return copy_with_buffer(ENQUEUE(COPY_BUFFER_TO_IMAGE, false), image, origin, region, buffer, offset);
}

// A region counts a 1D array's layers as it counts the rows of the other types.
static struct place layers_as_rows(struct place place) {
    if (place.memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY) place.extent.slice_pitch *= place.memory->box.slices;
    return place;
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                          const size_t *to_origin, const size_t *region, cl_uint wait_count, const cl_event *waits,
                          cl_event *event) {
    const struct enqueue *call = ENQUEUE(COPY_IMAGE, false);
    struct window source, target;
    TRY(locate(call, from, from_origin, region, &source));
    TRY(locate(call, to, to_origin, region, &target));
    REQUIRE(from->format.image_channel_order == to->format.image_channel_order &&
                from->format.image_channel_data_type == to->format.image_channel_data_type,
            CL_IMAGE_FORMAT_MISMATCH);
    return submit_copy(call, layers_as_rows(target.place), layers_as_rows(source.place),
                       (struct box){source.box.row_bytes, region[1], region[2]});
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour, const size_t *origin,
                          const size_t *region, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    const struct enqueue *call = ENQUEUE(FILL_IMAGE, false);
    struct window window;
    TRY(locate(call, image, origin, region, &window));
    REQUIRE(colour, CL_INVALID_VALUE);
    cl_uint4 texel;
    image_encode(image, colour, &texel);
    return submit_fill(call, window.place, window.box, &texel, texel_bytes(image->layout));
}

static cl_int map_image(const struct enqueue *call, cl_mem image, cl_map_flags flags, const size_t *origin,
                        const size_t *region, size_t *row_pitch, size_t *slice_pitch, void **pointer) {
    struct window window;
    TRY(locate(call, image, origin, region, &window));
    REQUIRE(row_pitch && (slice_pitch || !has_slices(image->type)), CL_INVALID_VALUE);
    *row_pitch = image->host.row_pitch;
    if (slice_pitch) *slice_pitch = has_slices(image->type) ? image->host.slice_pitch : 0;
    return submit_map(call, image, flags, window.origin, window.box, pointer);
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch, size_t *slice_pitch,
                        cl_uint wait_count, const cl_event *waits, cl_event *event, cl_int *error) {
    void *pointer = NULL;
    cl_int status =
        map_image(ENQUEUE(MAP_IMAGE, blocking), image, flags, origin, region, row_pitch, slice_pitch, &pointer);
    return with_status(pointer, status, error);
}
