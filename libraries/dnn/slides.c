// How the windows of convolution and pooling move.
#include "libraries/dnn/dnn.h"

void check_slides(struct call *call, const struct slide *slides, int64_t sides) {
    SUPPORT(call, sides >= 1 && sides <= MOST_SIDES, "a window moves along 1 to %d sides, not %ld", MOST_SIDES, sides);
    for (const struct slide *slide = slides; !call->outcome && slide < slides + sides; slide++)
        REQUIRE(call, slide->padding >= 0 && slide->end_padding >= 0 && slide->stride > 0 && slide->dilation > 0,
                "a padding is negative, or a stride or dilation is not positive");
}

void read_slides(struct call *call, struct slide *slides, int sides, const int *paddings, const int *strides,
                 const int *dilations) {
    for (int i = 0; i < MOST_SIDES && REQUIRE(call, paddings && strides && dilations, "a list is NULL"); i++)
        slides[i] = i < sides ? (struct slide){paddings[i], paddings[i], strides[i], dilations[i]}
                              : (struct slide){.stride = 1, .dilation = 1};
    check_slides(call, slides, sides);
}

void give_slides(struct call *call, const struct slide *slides, int sides, int *paddings, int *strides,
                 int *dilations) {
    for (int i = 0; i < sides && REQUIRE(call, paddings && strides && dilations, "a list for results is NULL"); i++)
        paddings[i] = slides[i].padding, strides[i] = slides[i].stride, dilations[i] = slides[i].dilation;
}

int64_t slide_places(struct slide slide, int64_t extent, int64_t window) {
    int64_t room = extent + slide.padding + slide.end_padding - (window - 1) * slide.dilation;
    return room > 0 ? (room - 1) / slide.stride + 1 : 0;
}
