// Reading a texture in a kernel, through an object or a reference.
#pragma once

#include "textures.h"

// A fetch always gives four channels of 32 bits. `in` and `out` are the constraints for its coordinates and channels.
#define TW_FETCH(name, form, list, Coordinate, in, Wide, out)                                                          \
    TW_DEVICE void name(Wide *got, cudaTextureObject_t handle, Coordinate x, Coordinate y = 0, Coordinate z = 0) {     \
        asm("tex." form " {%0, %1, %2, %3}, [%4, {" list "}];"                                                         \
            : "=" out(got[0]), "=" out(got[1]), "=" out(got[2]), "=" out(got[3])                                       \
            : "l"(handle), in(x), in(y), in(z));                                                                       \
    }
#define TW_FETCHES(Wide, type, out)                                                                                    \
    TW_FETCH(tw_tex1Dfetch, "1d.v4." type ".s32", "%5", int, "r", Wide, out)                                           \
    TW_FETCH(tw_tex1D, "1d.v4." type ".f32", "%5", float, "f", Wide, out)                                              \
    TW_FETCH(tw_tex2D, "2d.v4." type ".f32", "%5, %6", float, "f", Wide, out)                                          \
    TW_FETCH(tw_tex3D, "3d.v4." type ".f32", "%5, %6, %7, %7", float, "f", Wide, out)
TW_FETCHES(int, "s32", "r")
TW_FETCHES(unsigned, "u32", "r")
TW_FETCHES(float, "f32", "f")

template <class T, cudaTextureReadMode> struct TwFetched { typedef T Type; };
template <class T> struct TwFetched<T, cudaReadModeNormalizedFloat> { typedef typename TwTexel<T>::Floats Type; };

template <class T> TW_DEVICE T tw_narrow(const typename TwTexel<T>::Wide *got) {
    typename TwTexel<T>::Channel channels[TwTexel<T>::CHANNELS];
    for (int i = 0; i < TwTexel<T>::CHANNELS; i++) channels[i] = got[i];
    return __builtin_bit_cast(T, channels);
}

#define TW_TEXTURE_FUNCTION(name)                                                                                      \
    template <class T, class... Coordinates> TW_DEVICE T name(cudaTextureObject_t object, Coordinates... at) {         \
        typename TwTexel<T>::Wide got[4];                                                                              \
        tw_##name(got, object, at...);                                                                                 \
        return tw_narrow<T>(got);                                                                                      \
    }                                                                                                                  \
    template <class T, int AXES, cudaTextureReadMode MODE, class... Coordinates>                                       \
    TW_DEVICE typename TwFetched<T, MODE>::Type name(texture<T, AXES, MODE> reference, Coordinates... at) {            \
        cudaTextureObject_t object;                                                                                    \
        asm("mov.b64 %0, %1;" : "=l"(object) : "l"(reference));                                                        \
        return name<typename TwFetched<T, MODE>::Type>(object, at...);                                                 \
    }
TW_TEXTURE_FUNCTION(tex1Dfetch)
TW_TEXTURE_FUNCTION(tex1D)
TW_TEXTURE_FUNCTION(tex2D)
TW_TEXTURE_FUNCTION(tex3D)
